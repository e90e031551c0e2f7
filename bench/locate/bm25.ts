import type { Repository } from "../../src/core/ports/repository.js";
import { isTestFile } from "../../src/ecosystems/test-files.js";

const SOURCE = /\.(py|[cm]?[jt]sx?|go|rs|java|c|h|cpp|rb|php)$/;
const DOCS_AND_EXAMPLES = /(^|\/)(docs?|examples?)\//;
const [K1, B] = [1.2, 0.75];

interface Document {
  counts: Map<string, number>;
  length: number;
}

/** Identifiers count split and whole. */
function tokensOf(text: string): string[] {
  const tokens = (text.match(/\w+/g) ?? []).flatMap((word) => {
    const parts = word.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? [];
    return parts.length > 1 ? [...parts, word] : parts;
  });
  return tokens.map((token) => token.toLowerCase());
}

function documentOf(text: string): Document {
  const tokens = tokensOf(text);
  const counts = new Map<string, number>();
  for (const token of tokens) counts.set(token, (counts.get(token) ?? 0) + 1);
  return { counts, length: tokens.length };
}

/** The baseline, which shares no scoring code with `locate`: BM25 over the paths and text of the source files. */
export function plainBm25(repository: Repository): (commit: string, query: string) => Promise<string[]> {
  const latest = new Map<string, Document & { id: string }>();

  async function documentsAt(commit: string): Promise<(Document & { path: string })[]> {
    const sources = (await repository.listFiles(commit)).filter(
      ({ path, mode }) =>
        mode.startsWith("100") && SOURCE.test(path) && !isTestFile(path) && !DOCS_AND_EXAMPLES.test(path),
    );
    const changed = sources.filter(({ path, id }) => latest.get(path)?.id !== id);
    let at = 0;
    for await (const { id, content } of repository.readBlobs(changed.map((file) => file.id))) {
      const path = changed[at++]?.path ?? "";
      latest.set(path, { id, ...documentOf(`${path}\n${new TextDecoder().decode(content)}`) });
    }
    return sources.map(({ path }) => ({ path, ...(latest.get(path) as Document) }));
  }

  return async (commit, query) => {
    const documents = (await documentsAt(commit)).map((document) => ({ ...document, score: 0 }));
    const averageLength = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;
    for (const token of tokensOf(query)) {
      const matching = documents.filter(({ counts }) => counts.has(token));
      const idf = Math.log(1 + (documents.length - matching.length + 0.5) / (matching.length + 0.5));
      for (const document of matching) {
        const count = document.counts.get(token) ?? 0;
        document.score += (idf * count * (K1 + 1)) / (count + K1 * (1 - B + (B * document.length) / averageLength));
      }
    }
    return documents.sort((a, b) => b.score - a.score).map(({ path }) => path);
  };
}
