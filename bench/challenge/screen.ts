import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { TestCase } from "../../src/core/test-run.js";
import { runTests } from "../../src/ecosystems/runners/run-tests.js";
import { inCleanRoom } from "../../src/judge/clean-room.js";
import { patchKey } from "../../src/judge/patch-key.js";
import type { Testbed } from "../../src/judge/testbed.js";
import { readRows } from "../benchmark.js";
import { onIssue, type PublishedCandidate, type PublishedTest, PYTEST, type Site, sourcesOf } from "./subject.js";

/** A candidate, with the run that wrote a reproduction which it passes. It holds no label. */
export interface Passing {
  instance_id: string;
  system: string;
  reproduction: string;
}

const SECONDS = 90;

/** The distinct candidates for sympy that pass a valid reproduction here, issue by issue until there are enough. */
export async function screen(
  site: Site,
  isEnough: (passing: Passing[]) => boolean,
  print: (row: object) => void,
): Promise<Passing[]> {
  const valid = readRows<PublishedTest>(site.options, "reproductions.jsonl").filter((test) => test.valid);
  const candidates = readRows<PublishedCandidate>(site.options, "candidates.jsonl");
  const passing: Passing[] = [];
  for (const id of new Set(candidates.map((row) => row.instance_id))) {
    const pool = candidates.filter((row) => row.instance_id === id);
    const tests = valid.filter((test) => test.instance_id === id);
    if (!id.startsWith("sympy__") || tests.length === 0) continue;
    const file = join(site.folder, "screened", `${id}.json`);
    if (!existsSync(file)) {
      const found = await onIssue(site, id, ({ testbed }) => passingAmong(testbed, pool, tests));
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, JSON.stringify(found));
    }
    const own: Passing[] = JSON.parse(readFileSync(file, "utf8"));
    print({ instance_id: id, candidates: pool.length, distinct_and_passing: own.length });
    passing.push(...own);
    if (isEnough(passing)) break;
  }
  return passing;
}

function passingAmong(testbed: Testbed, pool: PublishedCandidate[], tests: PublishedTest[]): Promise<Passing[]> {
  const { repository, base, syntax } = testbed;
  // An issue's reproductions all have one path.
  const apart = tests.map((test, index) => ({ ...test, path: test.path.replace(/\.py$/, `_${index}.py`) }));

  return inCleanRoom(testbed, "", async (sandbox) => {
    async function whose(among: PublishedTest[], holds: (cases: TestCase[]) => boolean): Promise<PublishedTest[]> {
      const command = `${PYTEST} --continue-on-collection-errors ${among.map(({ path }) => path).join(" ")}`;
      const { cases } = await runTests(sandbox, command, SECONDS);
      return among.filter(({ path }) => holds(cases.filter(({ file }) => file === path)));
    }
    for (const { path, content } of apart) await sandbox.writeFile(path, Buffer.from(content));
    const failing = await whose(apart, (cases) => cases.some(({ status }) => status === "failed"));
    const passing: Passing[] = [];
    const seen = new Set<string | null>([null]);
    for (const candidate of failing.length > 0 ? pool : []) {
      const tree = await sourcesOf(testbed, candidate);
      const key = tree && (await patchKey(repository, base, tree, syntax));
      if (!tree || seen.has(key)) continue;
      seen.add(key);
      const patch = `${sandbox.tmp}/candidate.patch`;
      const apply = async (options: string): Promise<void> => {
        const { exitCode, output } = await sandbox.run(`git apply ${options} ${patch}`, { timeoutSeconds: SECONDS });
        if (exitCode !== 0) throw new Error(output);
      };
      await sandbox.writeFile(patch, await repository.diff(base, tree));
      await apply("");
      const [test] = await whose(
        failing,
        (cases) => cases.length > 0 && cases.every((each) => each.status === "passed"),
      );
      await apply("--reverse");
      if (test) passing.push({ instance_id: test.instance_id, system: candidate.system, reproduction: test.run });
    }
    return passing;
  });
}
