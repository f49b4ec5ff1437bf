/** What every contestant is given. */
export type Task = {
  model: string;
  instructions: string;
  request: string;
  /** Of `ReadPage(page)`, the one Function that the script calls. */
  description: string;
  /** What `ReadPage` returns, by page. */
  pages: string[];
};

const RESULT_CHARS = 400;
const SUBJECTS = [
  "The ferry",
  "The council",
  "A new bridge",
  "The harbour board",
  "The observatory",
];
const EVENTS = [
  "is expected to reopen before the end of the month",
  "was delayed again after a week of heavy rain",
  "has drawn more visitors than in any earlier year",
  "will be the subject of a public vote on Tuesday",
  "faces a shortfall that nobody has explained so far",
  "was praised in a report that came out this morning",
  "may have to close while the repairs are carried out",
];

/** Plain prose with a few figures, different on every page. */
function writePage(page: number): string {
  let text = `Page ${page}.`;
  for (let line = page; text.length < RESULT_CHARS; line++) {
    const [subject, event] = [SUBJECTS[line % SUBJECTS.length], EVENTS[line % EVENTS.length]];
    text += ` ${subject} ${event}, according to ${(line * 37) % 100}% of those asked.`;
  }
  return text.slice(0, RESULT_CHARS);
}

export const TASK: Task = {
  model: "gpt-4.1-mini",
  instructions: "You are a careful reader. Do the task with the functions that you are given.",
  request: "Read the report page by page, then finish.",
  description: "Read one page of the report",
  pages: Array.from({ length: 500 }, (_, page) => writePage(page)),
};
