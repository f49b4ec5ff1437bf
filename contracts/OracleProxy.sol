// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface IPayoutReports {
    function reportPayouts(bytes32 questionId, uint256[] calldata payouts) external;
}

interface IAnswers {
    function getContentHash(bytes32 questionId) external view returns (bytes32);
    function getOpeningTS(bytes32 questionId) external view returns (uint32);
    function resultFor(bytes32 questionId) external view returns (bytes32);
}

/// Stands in for Omen's oracle on a local chain: turns a final Realitio answer into payouts.
contract OracleProxy {
    address public constant conditionalTokens = 0xCeAfDD6bc0bEF976fdCd1112955828E00543c0Ce;
    address public constant realitio = 0x79e32aE03fb27B07C89c0c568F80287C01ca2E57;
    uint256 public constant nuancedBinaryTemplateId = 5;

    uint256 private constant INVALID = type(uint256).max;

    function resolve(bytes32 questionId, uint256 templateId, string calldata question, uint256 numOutcomes)
        external
    {
        IAnswers answers = IAnswers(realitio);
        bytes32 content = keccak256(abi.encodePacked(templateId, answers.getOpeningTS(questionId), question));
        require(content == answers.getContentHash(questionId), "not the question that was asked");

        bool nuanced = templateId == nuancedBinaryTemplateId;
        require(nuanced || templateId == 0 || templateId == 2, "unknown template");
        require(!nuanced || numOutcomes == 2, "a nuanced question has two outcomes");

        uint256 answer = uint256(answers.resultFor(questionId));
        uint256[] memory payouts = new uint256[](numOutcomes);
        if (answer == INVALID) {
            for (uint256 i; i < numOutcomes; i++) payouts[i] = 1;
        } else if (nuanced) {
            require(answer <= 4, "answer out of range");
            (payouts[0], payouts[1]) = (4 - answer, answer);
        } else {
            require(answer < numOutcomes, "answer out of range");
            payouts[answer] = 1;
        }
        IPayoutReports(conditionalTokens).reportPayouts(questionId, payouts);
    }
}
