import { readdirSync } from "node:fs";
import { Argument, program } from "commander";
import type { Benchmark, BenchmarkOptions } from "./benchmark.js";

const names = readdirSync(import.meta.dirname).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const NEED_NO_DATA = ["sandbox", "label"];

async function run(name: string, options: BenchmarkOptions & { json?: boolean }): Promise<void> {
  const { default: benchmark }: { default: Benchmark } = await import(`./${name}.bench.js`);
  const print = (row: object): void => console.log(options.json ? JSON.stringify(row) : row);
  print({ summary: await benchmark(options, print) });
}

await program
  .name("npm run -s bench --")
  .addArgument(new Argument("[name]", `default: ${NEED_NO_DATA.join(" and ")}`).choices(names))
  .option("--data <dir>", "folder of instances.jsonl, edits.jsonl, candidates.jsonl and trajectories.jsonl")
  .option("--repos <dir>", "folder with a git repository at owner+name for each subject")
  .option("--only <names>", "only these repositories or, for compare, instances, separated by commas")
  .option("--work <dir>", "for real fixes: keep clones, environments and each run's output here")
  .option("--beside <dir>", "for real fixes: another built checkout of Fix-Me, to measure beside this one")
  .option("--part <name>", "only this part of a benchmark that has several")
  .option("--json", "one line for each case, then the summary")
  .action(async (name: string | undefined, options: BenchmarkOptions) => {
    for (const each of name ? [name] : NEED_NO_DATA) await run(each, options);
  })
  .parseAsync()
  .catch((error: Error) => program.error(error.message, { exitCode: 2 }));
