import { shellWord } from "../../../core/shell.js";
import { optionValues } from "../../../ecosystems/ci-job.js";
import type { TaskCall, TaskRunner } from "./task.js";

const FILES = ["GNUmakefile", "makefile", "Makefile"];
/** Even with `-n`, make runs a line that starts with `+` or names `$(MAKE)`, and prints `$(info …)` among the commands. */
const DISARM = shellWord(String.raw`s/\$[({]MAKE[)}]/make/g; s/^(\t[@-]*)\+/\1/; s/\$\(info /$(if ,/g`);

function operands({ words }: TaskCall): string[] {
  return words.filter((word, index) => !/^(-|\d+$|\$\?)/.test(word) && !/^-[Cf]$/.test(words[index - 1] ?? ""));
}

export const make: TaskRunner = {
  program: "make",
  names: (call) => operands(call).filter((word) => !word.includes("=")),
  async usual(folder) {
    const file = FILES.find((name) => folder.has(name));
    const text = file ? await folder.text(file) : "";
    const target = ["test", "tests", "check"].find((name) => new RegExp(`^${name} *:(?!=)`, "m").test(text));
    return file && target ? { command: `make ${target}`, file } : null;
  },
  async script(call, ask) {
    const [inner = "."] = optionValues(call.words, "-C", "--directory");
    const folder = call.folder.within(inner.replace(/^\.\/|\/$/g, "") || ".");
    const file = [...optionValues(call.words, "-f", "--file"), ...FILES].find((name) => folder.has(name));
    if (!file) return null;
    const variables = Object.entries(call.env).map(([name, value]) => shellWord(`${name}=${value}`));
    const dryRun = [
      "env",
      ...variables.filter((each) => !each.includes("$")),
      "make -n -s -f -",
      ...operands(call).map(shellWord),
    ];
    const command = `cd ${shellWord(`./${folder.path}`)} && sed -E ${DISARM} ${shellWord(file)} | ${dryRun.join(" ")} >"$ANSWER"`;
    const lines = await ask({ install: null, command, reads: null });
    if (lines === null) return null;
    // make gives its commands what the file exports, and a dry run does not show that.
    const exported = (await folder.text(file)).matchAll(/^export +(\w+) *[:?]?= *([^$#\n]*)$/gm);
    const exports = [...exported].map(([, name, value = ""]) => `export ${name}=${shellWord(value.trim())}`);
    return [`cd ${shellWord(inner)}`, ...exports, ...eachInItsOwnShell(lines)].join("\n");
  },
};

export function eachInItsOwnShell(lines: string): string[] {
  return lines
    .split(/(?<!\\)\n/)
    .filter((line) => !/^\s*(#|$)/.test(line))
    .map((line) => `( ${line}\n)`);
}
