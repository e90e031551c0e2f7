import { describe, expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { draft } from "../../../src/agents/agentless/drafts.js";
import { elect } from "../../../src/agents/agentless/election.js";
import { fileTree } from "../../../src/agents/agentless/file-tree.js";
import { viewOf, wholeFile, widened } from "../../../src/agents/briefing/excerpts.js";
import { applyEdits } from "../../../src/core/edit/apply-all.js";
import type { Measurements } from "../../../src/core/measurements.js";
import type { Verdict } from "../../../src/core/verdict.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { decide } from "../../../src/judge/decide.js";
import { measured, runOf, suiteOf } from "../../judge/measured.js";
import { makeRepository } from "../../support/git.js";

const syntax = treeSitterSyntax(GRAMMARS);
const numbered = (length: number) => Array.from({ length }, (_, at) => `line ${at + 1}\n`).join("");
const window = (first: number, last: number, path = "a.txt") => ({ path, first, last });

function contextOf(files: Record<string, string>) {
  const { repository, head } = makeRepository(files);
  return { repository, base: head, syntax };
}

describe("an edit inside windows", () => {
  async function applied(text: string, edits: [string, string][], windows: ReturnType<typeof window>[]) {
    const list = edits.map(([search, replace]) => ({ path: "a.txt", search, replace }));
    const result = await applyEdits(list, async () => (text ? Buffer.from(text) : null), syntax, windows);
    return result.kind === "refused" ? result.reason : Buffer.from(result.files.get("a.txt") ?? []).toString();
  }

  test("may quote a text that repeats elsewhere in the file", async () => {
    expect(await applied("x\na\nx\nb\nx\n", [["x", "y"]], [window(2, 4)])).toBe("x\na\ny\nb\nx\n");
  });

  test("is refused when two windows hold its text", async () => {
    expect(await applied("x\na\nx\nb\nx\n", [["x", "y"]], [window(1, 1), window(5, 5)])).toContain("matches 2 places");
  });

  test("is refused when it lies outside them, runs past one, or is in a file that was not shown", async () => {
    for (const windows of [[window(1, 1)], [window(1, 2)], [window(1, 3, "other.txt")]])
      expect(await applied("a\nb\nc\n", [["b\nc", "d"]], windows)).toContain("outside the lines");
  });

  test.each([
    ["adds lines", "a\n1\n2\n3\n", "a\n1\n2\n3\nb\nx\ny\nx\n"],
    ["removes lines", "", "b\nx\ny\nx\n"],
  ])("still finds its window after an earlier edit %s", async (_, replace, expected) => {
    const edits: [string, string][] = [
      ["a\n", replace],
      ["x", "y"],
    ];
    expect(await applied("a\nb\nx\nx\nx\n", edits, [window(1, 1), window(4, 4)])).toBe(expected);
  });

  test("may change what an earlier edit added at a window's end, or put in a new file", async () => {
    const second: [string, string] = ["new", "newer"];
    expect(await applied("a\nnew\n", [["a", "a\nb\nnew"], second], [window(1, 1)])).toMatch(/^a\nb\nnewer\nnew\n$/);
    expect(await applied("", [["", "new\n"], second], [])).toBe("newer\n");
  });

  test("never makes a file in place of a folder, below a file, or outside the repository", async () => {
    const context = contextOf({ "src/a.txt": "a\n" });
    const kinds = [];
    for (const path of ["src", "src/a.txt/b", "../b", ".git/config", "src/b.txt"])
      kinds.push((await draft(context, [{ path, search: "", replace: "b\n" }], [])).kind);
    expect(kinds).toEqual(["refused", "refused", "refused", "refused", "drafted"]);
  });
});

describe("a prompt's code", () => {
  test("is each location widened by ten lines, with overlaps merged and gaps marked", async () => {
    const wanted = [window(70, 70), window(15, 15), window(30, 31)].map(widened);
    const view = await viewOf(contextOf({ "a.txt": numbered(100) }), wanted, { room: 9000, numbered: true });
    expect(view.windows).toEqual([window(5, 41), window(60, 80)]);
    expect(view.files[0]?.text).toMatch(/^\.\.\.\n5\| line 5\n[\s\S]*line 41\n\.\.\.\n60\| [\s\S]*line 80\n\.\.\.$/);
  });

  test("stays within its room on huge files, and keeps what was wanted first", async () => {
    const context = contextOf({ "a.txt": numbered(50_000), "min.js": "x".repeat(100_000), "c.txt": "small\n" });
    const wanted = [window(40_000, 40_001), ...["a.txt", "min.js", "c.txt"].map(wholeFile)];
    const { files } = await viewOf(context, wanted, { room: 3000, numbered: false });
    expect(files.map(({ text }) => text).join("").length).toBeLessThan(3050);
    expect(files.map(({ text }) => text)).toEqual([expect.stringContaining("line 40001"), "...", "small"]);
  });
});

describe("the file tree", () => {
  test("lists each folder once, with its files", () => {
    expect(fileTree(["src/b.js", "README.md", "logo.png", "src/a.js"], [], 1000)).toEqual({
      tree: "./\n  README.md\nsrc/\n  a.js\n  b.js",
      leftOut: 0,
    });
  });

  test("of a huge repository keeps the likely files and the sources beside them", () => {
    const paths = Array.from({ length: 20_000 }, (_, at) => `lib/part${at % 400}/file${at}.${at % 3 ? "py" : "txt"}`);
    const { tree, leftOut } = fileTree(paths, ["lib/part399/file19599.txt"], 2000);
    expect(tree.length).toBeLessThanOrEqual(2000);
    expect(tree.match(/\w+\.txt/g)).toEqual(["file19599.txt"]);
    expect(tree).toContain("file19999.py");
    expect(leftOut + (tree.match(/^ {2}/gm)?.length ?? 0)).toBe(20_000);
  });
});

describe("the vote", () => {
  function verdictOf({
    mends = true,
    breaks = 0,
    ...more
  }: { mends?: boolean; breaks?: number } & Partial<Measurements>) {
    const tests = (failing: number) =>
      runOf(Object.fromEntries(Array.from({ length: 9 }, (_, at) => [`a::${at}`, at < failing ? "failed" : "passed"])));
    const cases = [{ id: "new", file: null, before: "failed", after: mends ? "passed" : "failed" } as const];
    const measurements = measured({
      reproduction: { command: "test", byName: true, cases },
      suites: [suiteOf(tests(0), tests(breaks))],
      ...more,
    });
    return { ...decide(measurements), patch: "", tree: "", changes: [], leftOut: [], measurements };
  }

  async function held(keys: string, verdicts: Record<string, Verdict>) {
    const samples = [...keys].map((key, place) => ({ kind: "standing" as const, key, place }));
    let judged = "";
    const { winner, votes } = await elect(samples, async ({ key }) => {
      judged += key;
      return verdicts[key] ?? verdictOf({});
    });
    return { judged, place: winner?.sample.place, ...votes };
  }

  test("judges the commonest first, breaks a tie by order, and stops at a pass", async () => {
    expect(await held("abcbcddd", { d: verdictOf({ breaks: 1 }) })).toMatchObject({
      judged: "db",
      place: 1,
      agreed: 2,
      dropped: { regression: 3, reproduction: 0 },
    });
  });

  test("stops at an unverified patch when no other could be verified either", async () => {
    expect(await held("aab", { a: verdictOf({ reproduction: null }) })).toMatchObject({ judged: "a", agreed: 2 });
  });

  test("looks past a patch that needs an existing test changed, and falls back on it", async () => {
    const a = verdictOf({ needChangedTests: ["old"] });
    expect(await held("aab", { a })).toMatchObject({ place: 2, agreed: 1 });
    expect(await held("aab", { a, b: verdictOf({ mends: false }) })).toMatchObject({ place: 0, agreed: 2 });
  });

  test("hands on the miss with the fewest regressions when none passes", async () => {
    const verdicts = {
      a: verdictOf({ breaks: 2 }),
      b: verdictOf({ breaks: 1, mends: false }),
      c: verdictOf({ breaks: 1 }),
    };
    expect(await held("aabc", verdicts)).toMatchObject({ judged: "abc", place: 3, agreed: 0 });
  });
});
