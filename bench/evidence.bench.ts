import { join } from "node:path";
import type { Benchmark } from "./benchmark.js";
import { inWorkFolder, realFixes } from "./fixes/real-fix.js";
import { type Build, buildsOf, journalIn, replay } from "./fixes/replay.js";

const USUAL = "express click chi marshmallow httpx commander.js cli testify django-filter clack".split(" ");

/** What evidence finds in real fixes, and how long it takes. With `--part unhurried` it has ten minutes, and not two. */
const evidence: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    const [build] = buildsOf(options, folder) as [Build];
    const settings = options.part === "unhurried" ? { evidence: { minutes: 10 } } : {};
    const fixes = realFixes(options, folder, USUAL);
    let whole = 0;
    for (const fix of fixes) {
      const out = join(folder, "runs", "evidence", fix.repo);
      const { outcome } = await replay(build, fix, { out, settings });
      const event = journalIn(out).find((each) => each.kind === "evidence");
      const found = event?.data;
      whole += Number(found?.gaps.length === 0);
      print({ repo: fix.repo, outcome, seconds: event && Math.round(event.ms / 1000), ...found });
    }
    return { measured_whole: whole / fixes.length };
  });

export default evidence;
