import { existsSync } from "node:fs";
import { parseEther } from "viem";
import { expect, test } from "vitest";
import { pairs } from "../../src/cli/optionTypes.js";
import { parseTime } from "../../src/simulation/scenarios/parseCells.js";
import { readDataset } from "../../src/simulation/scenarios/readDataset.js";
import { type DatasetOptions, generateScenario } from "../../src/simulation/scenarios/scenario.js";
import { packagePath } from "../../src/utils/paths.js";
import { DAY, HOUR, isoTime } from "../../src/utils/time.js";
import { row, START, writeDataset } from "./fixture.js";

type Content = string | Buffer | object[];

const open = (content: Content, options?: DatasetOptions) =>
  readDataset(writeDataset(content), options);
const read = (content: Content, options?: DatasetOptions) => open(content, options).rows;
const leftOut = (content: Content) =>
  Object.fromEntries(open(content).leftOut.map(({ reason, rows }) => [reason, rows]));
const json = JSON.stringify;

const HEADER = "question,asOf,closesAt,resolvedAt,marketProbability,outcome,liquidity";
const SEMICOLONS = HEADER.replaceAll(",", ";");
const question = "Café, or not?";
const CAFE = row({ question, closesAt: 13, marketProbability: 0.25, liquidity: 12_500 });

test.each<[string, Content]>([
  ["JSON Lines", `\ufeff${json(CAFE)}\r\n\r\n`],
  ["an indented array", json([CAFE], null, 2)],
  ["what jq prints", `// Markets\n${json(CAFE, null, 2)}\n`],
  ["a chat's JSON", `\`\`\`json\n${json([{ ...CAFE, outcome: "Yes.", data: [{}] }])}\n\`\`\``],
  ["pages of an API", `${json({ rows: [CAFE], next_cursor: "a" })}\n${json({ rows: [] })}`],
  ["a reply of GraphQL", json({ data: { pools: [CAFE] } })],
  ["Python's JSON", `[${json({ ...CAFE, outcome: true }).replace("}", ', "fee": NaN,}')},]`],
  [
    "a table of pandas",
    json(Object.fromEntries(Object.entries(CAFE).map(([k, v]) => [k, { 0: v }]))),
  ],
  ["thousands in JSON", [{ ...CAFE, liquidity: "12,500" }]],
  [
    "plain CSV",
    `${HEADER}\n"${question}",2027-01-01,2027-01-14T01:00+01:00,2027-01-14 00:00:00+00,0.25,yes,"12,500"\n${HEADER}\n`,
  ],
  [
    "American CSV",
    `Markets\n\n${HEADER.toUpperCase()} (xDAI)\r\n,,,\r\n"${question}",1/1/27 12:00 AM,1/14/27,"Jan 14, 2027",25%,TRUE,"$12,500.00"`,
  ],
  [
    "German CSV",
    `sep=;\n${SEMICOLONS}\n${question};01.01.2027 00:00;14.01.27;46401;25,0\xa0%;WAHR;12.500\n;;;;;;`,
  ],
  ["Swiss CSV", `${SEMICOLONS}\n${question};20270101;14-Jan-27;14. Januar 2027;25;1;12'500`],
  [
    "UTF-16",
    Buffer.from(
      `\ufeff${HEADER.replaceAll(",", "\t")}\n${question}\t${START}\t14/01/2027\t2027/01/14\t.25\tyes\t12 500`,
      "utf16le",
    ),
  ],
])("reads %s", (_, content) => {
  const [closesAt, liquidity, fee] = [START + 13 * DAY, parseEther("12500"), parseEther("0.01")];
  const times = { asOf: START, closesAt, resolvedAt: closesAt };
  expect(read(content)).toEqual([
    { question, ...times, price: 0.25, outcome: "yes", liquidity, fee },
  ]);
});

test("reads the numbers of Excel's plain CSV, whose other signs are lost", () => {
  const text = `${SEMICOLONS}\nq;2027-01-01;2027-01-02;2027-01-02;25,0\xa0%;no;1\xa0234,5\xa0\x80`;
  expect(read(Buffer.from(text, "latin1"))).toMatchObject([
    { price: 0.25, liquidity: parseEther("1234.5") },
  ]);
});

test.each([
  "Friday, March 12, 2027 9:30 AM",
  "Fri, 12 Mar 2027 09:30:00 GMT",
  "Fri Mar 12 2027 10:30:00 GMT+0100 (Central European Standard Time)",
  "12th March 2027 at 9:30 a.m.",
  "12-mrt-27 09:30",
  "2027-03-12 09:30:00.000 UTC",
  "1804843800000000000",
  "46458,3958333333",
])("reads the time %s", (text) => {
  expect(isoTime(parseTime(text))).toBe("2027-03-12T09:30:00Z");
});

test("a comma between three digits goes by the rest of the file, and a date by --dates", () => {
  const csv = (price: string) =>
    `${SEMICOLONS}\nq;01/02/2027;03/02/2027;03/02/2027;${price};no;1,250`;
  const asOf = START + 31 * DAY;
  expect(read(csv("0,4"), { dates: "dmy" })).toMatchObject([
    { asOf, liquidity: parseEther("1.25") },
  ]);
  expect(read(csv("0.4"), { dates: "mdy" })).toMatchObject([
    { asOf: START + DAY, liquidity: parseEther("1250") },
  ]);
  expect(() => read(csv("40%"), { dates: "dmy" })).toThrow("could be a fraction or thousands");
});

test("says what it assumed", () => {
  const { about } = open(`${HEADER}\nq,2027-01-01,2027-01-02,2027-01-02,40,0,"1,250"`);
  expect(about).toMatch(/read as a percentage.*parting thousands.*1 is read as Yes/);
});

test("rows that cannot be used are counted by cause, and change nothing else", () => {
  const clean = [row({ question: "a" }), row({ question: "b", outcome: "invalid" })];
  const rough = [
    row({ marketProbability: "#DIV/0!" }),
    ...clean,
    ...["CANCEL", "MKT", "", "N/A"].map((outcome) => row({ outcome })),
    row({ question: null }),
    row({ closesAt: 0 }),
    row({ resolvedAt: -1 }),
    row({ liquidity: 0 }),
    { question: "Total", marketProbability: 20.5 },
  ];
  expect(read(rough)).toEqual(read(clean));
  expect(leftOut(rough)).toEqual({
    "with no price": 1,
    "cancelled or not settled as Yes or No": 2,
    "with no outcome": 3,
    "with no question": 1,
    "dated after the close": 1,
    "dated after the answer": 1,
    "with an empty pool": 1,
  });
  expect(open(rough).about).toContain("1 row with no price (line 1); 2 rows cancelled");
});

test("a market counts once, at its first price, with each tool's first forecast", () => {
  const later = { closesAt: 1, marketProbability: 0.7 };
  const rows = [
    row({ ...later, id: 1, asOf: 0.5, forecaster: "b", forecast: 0.9 }),
    row({ ...later, id: 2, asOf: 0.25, forecaster: "b", forecast: 0.8 }),
    row({ question: "WILL it  rain", forecaster: "a", forecast: 0.6 }),
    row({ ...later, id: 2, asOf: 0.75, closesAt: 2 }),
  ];
  const at = START + 6 * HOUR;
  expect(read(rows)).toMatchObject([
    {
      asOf: START,
      price: 0.5,
      forecast: 0.6,
      forecasts: [
        { forecaster: "a", probability: 0.6, at: START, price: 0.5, pricedAt: START },
        { forecaster: "b", probability: 0.8, at, price: 0.7, pricedAt: at },
      ],
    },
  ]);
  expect(leftOut(rows)).toEqual({ "repeating a market": 2 });
});

test("a later forecast is not set against an earlier price", () => {
  const forecastAt = isoTime(START + HOUR);
  for (const later of [{ asOf: 0.5, closesAt: 1 }, { forecastAt }])
    expect(read([row({ ...later, forecast: 0.9 }), row()])[0]?.forecast).toBeUndefined();
});

test("a forecast that came after the close or the answer is left out", () => {
  const late = { forecast: 0.9, forecastAt: isoTime(START + 2 * DAY) };
  const rows = [
    row({ id: "a" }),
    row({ ...late, question: "closed", resolvedAt: 3 }),
    row({ ...late, question: "answered", closesAt: 3, resolvedAt: 1 }),
    // Its own row gives the market a later close.
    row({ ...late, id: "a", asOf: 0.5, closesAt: 3 }),
  ];
  expect(leftOut(rows)).toEqual({ "dated after the close": 2, "dated after the answer": 1 });
});

test("rows with two answers are two markets only if their ids say so", () => {
  expect(read([row({ id: "a" }), row({ id: "b", outcome: "no" })])).toHaveLength(2);
  expect(read([row({ id: 1 }), row({ id: 1, question: "Snow?" })])).toHaveLength(2);
  expect(leftOut([row(), row({ outcome: "no" }), row({ asOf: 1 })])).toEqual({
    "with conflicting outcomes for one market": 2,
  });
});

test("reads Olas's names, and never takes the close from the time of the answer", () => {
  const { rows, about } = open(
    `question_title,requested_at,resolved_at,market_prob_at_prediction,resolved_outcome,tool,p_yes
"Since 1 May 2026, will it rain by January 3, 2027?",2027-01-01,2027-01-02,0.4,1,t,0.6
Will it snow?,2027-01-02,2027-01-30,0.4,0,t,0.1`,
  );
  expect(rows).toMatchObject([
    { closesAt: START + 3 * DAY, outcome: "yes", forecasts: [{ forecaster: "t" }] },
    { closesAt: START + 6 * DAY, outcome: "no", forecast: 0.1 },
  ]);
  expect(about).toContain("Where Olas gives no close");
});

test("--columns names any other column", () => {
  const { question, marketProbability, ...rest } = row();
  const rows = [{ ...rest, "Frage, übersetzt": question, market: { price: marketProbability } }];
  expect(() => read(rows)).toThrow(/lacks question, marketProbability.*"market.price".*--columns/);
  const columns = pairs("question=Frage, übersetzt, market probability = market.price");
  expect(read(rows, { columns })).toEqual(read([row()]));
  expect(() => read(rows, { columns: { ...columns, fee: "cost" } })).toThrow("lacks cost");
  expect(() => read(rows, { columns: { price: "p" } })).toThrow("which is no field");
});

test.each<[Content, string]>([
  [[row(), row({ marketProbability: 1.2 })], 'line 2: marketProbability "1.2" is not from 0 to 1'],
  [[row({ outcome: "maybe" })], 'line 1: outcome "maybe" is not yes, no or invalid: write'],
  [json([row(), row({ fee: "low" })]), 'line 1, row 2: fee "low" is not a number'],
  [json([row(), row({ fee: "low" })], null, 2), 'line 10: fee "low"'],
  [[row({ closesAt: 0 })], "1 row dated after the close (line 1)"],
  [[{ ...row(), closesAt: "2027-02-30" }], 'closesAt "2027-02-30" is not a time'],
  [[{ ...row(), closesAt: "1.79885E+12" }], "is not a time"],
  [[{ ...row(), closesAt: "3 jui 2027" }], "is not a time"],
  [`${json(row())}\n\n{"question":`, "line 3: it is not JSON"],
  [`${json(row())}\nquestion`, "line 2: it is not a JSON object"],
  [
    `${HEADER}\n\n"a\nb",01/02/2027,03/02/2027,03/02/2027,0.5,no`,
    'line 3: asOf "01/02/2027" could have the day or the month first: give --dates',
  ],
  [`${HEADER}\nq,27/01/02,27/01/05,27/01/06,0.5,no`, "could have the day or the month first"],
  [`${HEADER}\nq,2027-01-01,2027-01-02,2027-01-02,0,5,no,7`, "line 2: it has 8 cells for 7"],
  [`${HEADER}\n"q,2027-01-01`, "line 2: a quote"],
  [`${HEADER},Outcome\n`, "line 1: the header has outcome twice"],
  ["question,asOf,closesAt,outcome\nq,,,", "lacks resolvedAt, marketProbability"],
  ["\n", "has no markets"],
])("refuses a bad file with its line and remedy (%#)", (content, problem) => {
  expect(() => read(content)).toThrow(problem);
});

test("refuses a saved list of Polymarket or Manifold, unless an earlier price is added", () => {
  const market = { question: "q", outcomePrices: '["1", "0"]', lastTradePrice: 0.7 };
  for (const list of [[market], { markets: [market] }, [{ id: 1, title: "t", markets: [market] }]])
    expect(() => read(json(list))).toThrow(/from Polymarket.*final prices.*still open/);

  const { marketProbability, ...rest } = row();
  const manifold = [{ ...rest, isResolved: true, probability: 0.7, earlier: marketProbability }];
  const withPrice = (column: string) => read(manifold, { columns: { marketProbability: column } });
  expect(() => read(manifold)).toThrow("from Manifold");
  expect(() => withPrice("probability")).toThrow("from Manifold");
  expect(withPrice("earlier")).toMatchObject([{ price: 0.5 }]);
});

test.each<[string, number, (index: number) => number]>([
  ["settled", 3, () => 0],
  ["nearly settled, with some still in doubt", 40, (index) => (index % 5 ? 0.03 : 0.55)],
  ["never on the wrong side", 40, () => 0.3],
  ["those of No", 40, () => 0.99],
])("refuses prices that are %s", (_, length, errorOf) => {
  const rows = Array.from({ length }, (_, asOf) =>
    asOf % 2
      ? row({ asOf, outcome: "yes", marketProbability: 1 - errorOf(asOf) })
      : row({ asOf, outcome: "no", marketProbability: errorOf(asOf) }),
  );
  expect(() => read(rows)).toThrow("give the outcomes away");
});

test("takes fair prices, also of long shots", () => {
  for (let seed = 0; seed < 20; seed++) {
    const { rows } = generateScenario({ seed, skill: "noise", markets: 10 * (seed + 1) });
    const priced = rows.map(({ outcome, price }, asOf) =>
      row({ asOf, outcome, marketProbability: price }),
    );
    expect(read(priced)).toHaveLength(rows.length);
  }
  const longShots = Array.from({ length: 300 }, (_, asOf) =>
    row({ asOf, marketProbability: 0.03, outcome: asOf % 33 ? "no" : "yes" }),
  );
  expect(read(longShots)).toHaveLength(300);
});

// These samples are not part of the project, so the test is skipped where they are absent.
const samples = packagePath("..", "shared", "data");
test.skipIf(!existsSync(samples))("reads every row of the recorded samples", () => {
  const sizes = ["omen", "omen-2023", "polymarket", "forecastbench"].map(
    (name) => readDataset(`${samples}/${name}.jsonl`).rows.length,
  );
  expect(sizes).toEqual([85, 1453, 184, 535]);
});
