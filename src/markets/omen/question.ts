import { encodePacked, type Hash, type Hex, keccak256 } from "viem";
import { contracts } from "../../chain/gnosis.js";
import { parseJson } from "../../utils/parseJson.js";

const SEPARATOR = "\u241f";
export const MAX_TITLE_LENGTH = 1_000;
const MAX_CATEGORY_LENGTH = 100;

/** Reads Realitio's `title␟"Yes","No"␟category␟language`. Creators choose the labels' order. */
export function parseQuestion(question: string): { title: string; yesIndex: 0 | 1 | undefined } {
  const [title = "", outcomes = ""] = question.split(SEPARATOR);
  const labels = outcomes.replace(/\s/g, "").toLowerCase();
  const yesIndex = labels === '"yes","no"' ? 0 : labels === '"no","yes"' ? 1 : undefined;
  return { title: toLine(title), yesIndex };
}

/** As its creator filed it, or empty. `question` is as the catalogue has it. */
export function categoryOf({ question }: { question: Hex }): string {
  const [, , category = ""] = Buffer.from(question.slice(2), "hex").toString().split(SEPARATOR);
  return toLine(category).slice(0, MAX_CATEGORY_LENGTH);
}

function toLine(field: string): string {
  return unescapeJson(field)
    .replace(/[\p{Cc}\p{Cf}\p{Cs}\s]+/gu, " ")
    .trim();
}

/** Titles ought to be JSON-escaped, but some creators escape only their quotes. */
function unescapeJson(text: string): string {
  return String(parseJson(`"${text}"`) ?? text.replaceAll('\\"', '"'));
}

export function getContentHash(asked: {
  templateId: bigint;
  openingTs: number;
  question: string;
}): Hash {
  const { templateId, openingTs, question } = asked;
  return keccak256(
    encodePacked(["uint256", "uint32", "string"], [templateId, openingTs, question]),
  );
}

/** The id of the two-outcome condition that Omen's oracle, and no other, can resolve. */
export function getConditionId(questionId: Hash): Hash {
  return keccak256(
    encodePacked(["address", "bytes32", "uint256"], [contracts.oracle, questionId, 2n]),
  );
}
