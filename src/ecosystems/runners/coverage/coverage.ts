import type { Sandbox } from "../../../core/ports/sandbox.js";
import { shellWord } from "../../../core/shell.js";
import { textOf } from "../../../core/text.js";
import { probeFiles } from "../run-tests.js";

export interface LineRecorder {
  /** The command, such that it records the lines that it runs. */
  recording(command: string): string;
  /** Each file's lines that have run so far, counted from 1. */
  read(): Promise<{ path: string; line: number }[]>;
}

/** Gets a sandbox ready to record which lines of these files run. The project needs no coverage tool of its own. */
export async function recordLines(sandbox: Sandbox, paths: string[]): Promise<LineRecorder> {
  // Unlike a runner's probes, these stay from one command to the next.
  const folder = `${sandbox.tmp}/fix-me-coverage`;
  for (const [name, text] of await probeFiles()) {
    if (name.startsWith("coverage/")) await sandbox.writeFile(`${sandbox.tmp}/fix-me-${name}`, Buffer.from(text));
  }
  await sandbox.writeFile(`${folder}/wanted`, Buffer.from(paths.map((path) => `${path}\n`).join("")));
  return {
    recording: (command) => `source ${shellWord(`${folder}/enter.sh`)}; ${command}`,
    async read() {
      await sandbox.run(`cd ${shellWord(folder)} && cat ran/* | sort -u > lines`, { timeoutSeconds: 60 });
      const records = textOf(await sandbox.readFile(`${folder}/lines`)).matchAll(/^(\d+) (\d+)$/gm);
      return [...records].flatMap(([, place, line]) => {
        const path = paths[Number(place)];
        return path === undefined ? [] : { path, line: Number(line) };
      });
    },
  };
}
