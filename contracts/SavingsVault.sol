// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface IWrappedXdai {
    function deposit() external payable;
    function withdraw(uint256 amount) external;
    function approve(address spender, uint256 amount) external returns (bool);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

/// Stands in for sDAI on a local chain: an ERC-4626 vault over wxDAI whose shares start at 1.15
/// and gain 5% a year. Interest is paid from wxDAI that the vault is given when it is installed.
contract SavingsVault {
    string public constant name = "Savings xDAI";
    string public constant symbol = "sDAI";
    uint8 public constant decimals = 18;
    address public constant asset = 0xe91D153E0b41518A2Ce8Dd3D7944Fa863463a97d;

    uint256 private constant RAY = 1e27;
    /// 1.05 ^ (1 / seconds in 365 days)
    uint256 private constant GROWTH_PER_SECOND = 1.000000001547125957863212449e27;

    uint256 private openedAt = block.timestamp;
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    event Transfer(address indexed from, address indexed to, uint256 value);
    event Approval(address indexed owner, address indexed spender, uint256 value);
    event Deposit(address indexed sender, address indexed owner, uint256 assets, uint256 shares);
    event Withdraw(
        address indexed sender, address indexed receiver, address indexed owner, uint256 assets, uint256 shares
    );

    function approve(address spender, uint256 shares) external returns (bool) {
        allowance[msg.sender][spender] = shares;
        emit Approval(msg.sender, spender, shares);
        return true;
    }

    function transfer(address to, uint256 shares) external returns (bool) {
        move(msg.sender, to, shares);
        return true;
    }

    function transferFrom(address from, address to, uint256 shares) external returns (bool) {
        spendAllowance(from, shares);
        move(from, to, shares);
        return true;
    }

    function deposit(uint256 assets, address receiver) external returns (uint256 shares) {
        enter(assets, shares = convertToShares(assets), receiver);
    }

    function mint(uint256 shares, address receiver) external returns (uint256 assets) {
        enter(assets = previewMint(shares), shares, receiver);
    }

    function withdraw(uint256 assets, address receiver, address owner) external returns (uint256 shares) {
        exit(assets, shares = previewWithdraw(assets), receiver, owner);
    }

    function redeem(uint256 shares, address receiver, address owner) external returns (uint256 assets) {
        exit(assets = convertToAssets(shares), shares, receiver, owner);
    }

    function totalAssets() external view returns (uint256) {
        return convertToAssets(totalSupply);
    }

    function convertToShares(uint256 assets) public view returns (uint256) {
        return assets * RAY / price();
    }

    function convertToAssets(uint256 shares) public view returns (uint256) {
        return shares * price() / RAY;
    }

    function previewDeposit(uint256 assets) external view returns (uint256) {
        return convertToShares(assets);
    }

    function previewMint(uint256 shares) public view returns (uint256) {
        return divideUp(shares * price(), RAY);
    }

    function previewWithdraw(uint256 assets) public view returns (uint256) {
        return divideUp(assets * RAY, price());
    }

    function previewRedeem(uint256 shares) external view returns (uint256) {
        return convertToAssets(shares);
    }

    function maxDeposit(address) external pure returns (uint256) {
        return type(uint256).max;
    }

    function maxMint(address) external pure returns (uint256) {
        return type(uint256).max;
    }

    function maxWithdraw(address owner) external view returns (uint256) {
        return convertToAssets(balanceOf[owner]);
    }

    function maxRedeem(address owner) external view returns (uint256) {
        return balanceOf[owner];
    }

    /// Assets per share, in units of 1e-27.
    function price() private view returns (uint256 result) {
        result = 1.15e27;
        uint256 growth = GROWTH_PER_SECOND;
        for (uint256 age = block.timestamp > openedAt ? block.timestamp - openedAt : 0; age > 0; age >>= 1) {
            if (age & 1 == 1) result = result * growth / RAY;
            growth = growth * growth / RAY;
        }
    }

    function enter(uint256 assets, uint256 shares, address receiver) private {
        require(receiver != address(0), "no receiver");
        IWrappedXdai(asset).transferFrom(msg.sender, address(this), assets);
        totalSupply += shares;
        balanceOf[receiver] += shares;
        emit Transfer(address(0), receiver, shares);
        emit Deposit(msg.sender, receiver, assets, shares);
    }

    function exit(uint256 assets, uint256 shares, address receiver, address owner) private {
        if (msg.sender != owner) spendAllowance(owner, shares);
        debit(owner, shares);
        totalSupply -= shares;
        emit Transfer(owner, address(0), shares);
        IWrappedXdai(asset).transfer(receiver, assets);
        emit Withdraw(msg.sender, receiver, owner, assets, shares);
    }

    function move(address from, address to, uint256 shares) private {
        require(to != address(0), "no receiver");
        debit(from, shares);
        balanceOf[to] += shares;
        emit Transfer(from, to, shares);
    }

    function debit(address owner, uint256 shares) private {
        require(balanceOf[owner] >= shares, "too few shares");
        balanceOf[owner] -= shares;
    }

    function spendAllowance(address owner, uint256 shares) private {
        uint256 allowed = allowance[owner][msg.sender];
        require(allowed >= shares, "allowance too low");
        if (allowed != type(uint256).max) allowance[owner][msg.sender] = allowed - shares;
    }

    function divideUp(uint256 a, uint256 b) private pure returns (uint256) {
        return (a + b - 1) / b;
    }
}
