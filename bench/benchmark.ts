import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface BenchmarkOptions {
  data?: string;
  repos?: string;
  only?: string;
  work?: string;
  beside?: string;
  part?: string;
}

/** The default export of each `NAME.bench.ts`: prints a row for each case and returns the summary. */
export type Benchmark = (options: BenchmarkOptions, print: (row: object) => void) => Promise<object>;

export function readRows<Row>({ data }: BenchmarkOptions, file: string): Row[] {
  if (!data) throw new Error(`This benchmark reads ${file}. Pass --data with the folder that holds it.`);
  const lines = readFileSync(join(data, file), "utf8").split("\n");
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
}

export function subjectFolder({ repos }: BenchmarkOptions, repository: string): string {
  const name = repository.replace("/", "+");
  if (repos && existsSync(join(repos, name))) return join(repos, name);
  throw new Error(`This benchmark needs ${repository}. Pass --repos with a folder that holds a clone named ${name}.`);
}
