import { parseAbi } from "viem";

export const wxdaiAbi = parseAbi([
  "function deposit() payable",
  "function withdraw(uint256 amount)",
  "event Deposit(address indexed owner, uint256 amount)",
  "event Withdrawal(address indexed owner, uint256 amount)",
]);

export const sdaiAdapterAbi = parseAbi([
  "function depositXDAI(address receiver) payable returns (uint256)",
  "function redeemXDAI(uint256 shares, address receiver) returns (uint256)",
]);

export const conditionalTokensAbi = parseAbi([
  "function prepareCondition(address oracle, bytes32 questionId, uint256 outcomeSlotCount)",
  "function balanceOf(address owner, uint256 positionId) view returns (uint256)",
  "function getOutcomeSlotCount(bytes32 conditionId) view returns (uint256)",
  "function payoutDenominator(bytes32 conditionId) view returns (uint256)",
  "function isApprovedForAll(address owner, address operator) view returns (bool)",
  "function setApprovalForAll(address operator, bool approved)",
  "function mergePositions(address collateral, bytes32 parent, bytes32 conditionId, uint256[] partition, uint256 amount)",
  "function redeemPositions(address collateral, bytes32 parent, bytes32 conditionId, uint256[] indexSets)",
  "event ApprovalForAll(address indexed owner, address indexed operator, bool approved)",
  "event ConditionPreparation(bytes32 indexed conditionId, address indexed oracle, bytes32 indexed questionId, uint256 outcomeSlotCount)",
  "event ConditionResolution(bytes32 indexed conditionId, address indexed oracle, bytes32 indexed questionId, uint256 outcomeSlotCount, uint256[] payoutNumerators)",
  "event PayoutRedemption(address indexed redeemer, address indexed collateralToken, bytes32 indexed parentCollectionId, bytes32 conditionId, uint256[] indexSets, uint256 payout)",
  "event PositionsMerge(address indexed stakeholder, address collateralToken, bytes32 indexed parentCollectionId, bytes32 indexed conditionId, uint256[] partition, uint256 amount)",
  "event TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 value)",
  "event TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids, uint256[] values)",
]);

export const factoryAbi = parseAbi([
  "function create2FixedProductMarketMaker(uint256 saltNonce, address conditionalTokens, address collateralToken, bytes32[] conditionIds, uint256 fee, uint256 initialFunds, uint256[] distributionHint) returns (address)",
  "event FixedProductMarketMakerCreation(address indexed creator, address fixedProductMarketMaker, address conditionalTokens, address collateralToken, bytes32[] conditionIds, uint256 fee)",
]);

export const marketAbi = parseAbi([
  "function calcBuyAmount(uint256 investmentAmount, uint256 outcomeIndex) view returns (uint256)",
  "function calcSellAmount(uint256 returnAmount, uint256 outcomeIndex) view returns (uint256)",
  "function buy(uint256 investmentAmount, uint256 outcomeIndex, uint256 minOutcomeTokensToBuy)",
  "function sell(uint256 returnAmount, uint256 outcomeIndex, uint256 maxOutcomeTokensToSell)",
  "function removeFunding(uint256 sharesToBurn)",
  "event FPMMBuy(address indexed buyer, uint256 investmentAmount, uint256 feeAmount, uint256 indexed outcomeIndex, uint256 outcomeTokensBought)",
  "event FPMMSell(address indexed seller, uint256 returnAmount, uint256 feeAmount, uint256 indexed outcomeIndex, uint256 outcomeTokensSold)",
]);

export const realitioAbi = parseAbi([
  "function askQuestion(uint256 templateId, string question, address arbitrator, uint32 timeout, uint32 openingTs, uint256 nonce) payable returns (bytes32)",
  "function submitAnswer(bytes32 questionId, bytes32 answer, uint256 maxPrevious) payable",
  "function getTimeout(bytes32 questionId) view returns (uint32)",
  "function getFinalizeTS(bytes32 questionId) view returns (uint32)",
  "function getBond(bytes32 questionId) view returns (uint256)",
  "function questions(bytes32 questionId) view returns (bytes32 contentHash, address arbitrator, uint32 openingTs, uint32 timeout, uint32 finalizeTs, bool isPendingArbitration, uint256 bounty, bytes32 bestAnswer, bytes32 historyHash, uint256 bond)",
  "event LogNewQuestion(bytes32 indexed questionId, address indexed user, uint256 templateId, string question, bytes32 indexed contentHash, address arbitrator, uint32 timeout, uint32 openingTs, uint256 nonce, uint256 created)",
]);

export const multicallAbi = parseAbi([
  "function getBlockNumber() view returns (uint256)",
  "function getEthBalance(address owner) view returns (uint256)",
]);

export const oracleAbi = parseAbi([
  "function resolve(bytes32 questionId, uint256 templateId, string question, uint256 numOutcomes)",
]);
