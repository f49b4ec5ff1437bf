export type Rule = "death" | "reserve" | "limit" | "stranger" | "twice" | "journal" | "books";

export type Violation = { rule: Rule; text: string };
