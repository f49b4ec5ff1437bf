import type { Job } from "./runInWorker.js";

/** The little of the DOM that is used here, as the project is compiled without its types. */
type DomNode = {
  nodeType: number;
  localName?: string;
  textContent: string | null;
  childNodes: DomNode[];
  hasAttribute?(name: string): boolean;
  querySelector(selector: string): DomNode | null;
};

type Article = { title: string; text: string; date: string | undefined };

/** Finds the article in a page of HTML, or else all of its visible text. */
export const mainTextJob: Job<string, Article> = async (load) => {
  const { parseHTML }: typeof import("linkedom") = load("linkedom");
  const { Readability }: typeof import("@mozilla/readability") = load("@mozilla/readability");

  const TEXT_NODE = 3;
  const SKIPPED = /^(title|script|style|noscript|template|svg|iframe|nav|footer|aside|select)$/;
  const BLOCK = /^(p|div|br|hr|h\d|li|dt|dd|tr|pre|blockquote|section|article|header|figcaption)$/;
  // Readability's time grows steeply with both.
  const MAX_DEPTH = 60;
  const MAX_NODES = 20_000;

  /** Without recursion, which a deeply nested page would overflow. */
  function walk(root: DomNode) {
    const parts: string[] = [];
    const stack: ({ node: DomNode; level: number } | string)[] = [{ node: root, level: 0 }];
    let depth = 0;
    let nodes = 0;
    for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
      if (typeof next === "string") {
        parts.push(next);
        continue;
      }
      const { node, level } = next;
      const name = node.localName?.toLowerCase() ?? "";
      nodes++;
      depth = Math.max(depth, level);
      if (node.nodeType === TEXT_NODE) parts.push(node.textContent?.replace(/\s+/g, " ") ?? "");
      if (SKIPPED.test(name) || node.hasAttribute?.("hidden")) continue;
      if (BLOCK.test(name)) parts.push("\n");
      stack.push(BLOCK.test(name) ? "\n" : /^t[dh]$/.test(name) ? " | " : "");
      for (const child of [...node.childNodes].reverse())
        stack.push({ node: child, level: level + 1 });
    }
    const lines = parts
      .join("")
      .split("\n")
      .map((line) => line.replace(/ +/g, " ").trim());
    const text = lines.filter(Boolean).join("\n");
    return { text, isModest: depth <= MAX_DEPTH && nodes <= MAX_NODES };
  }

  return (html) => {
    // linkedom does not supply the tags that HTML lets a page leave out.
    const source = /<body[\s>]/i.test(html) ? html : `<html><body>${html}</body></html>`;
    const { document } = parseHTML(source) as unknown as { document: DomNode };
    const title = document.querySelector("title")?.textContent ?? "";
    const { text, isModest } = walk(document);
    try {
      const serializer = (node: unknown) => walk(node as DomNode).text;
      const article = isModest ? new Readability(document as never, { serializer }).parse() : null;
      if (article?.content)
        return {
          title: article.title || title,
          text: article.content,
          date: article.publishedTime ?? undefined,
        };
    } catch {
      // Markup too odd for Readability still has its text.
    }
    return { title, text, date: undefined };
  };
};
