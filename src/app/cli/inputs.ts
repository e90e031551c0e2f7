import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import type { ConfigFile } from "../../core/config/file.js";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Issue } from "../../core/issue.js";
import { parseIssueFile } from "../../core/issue-file.js";
import type { JournalEvent } from "../../core/journal/events.js";
import { parseJournal } from "../../core/journal/file.js";
import { count } from "../../core/text.js";
import { type Instance, parseInstances } from "../../jobs/evaluate/instances.js";

const KIB = 1024;

async function readText(what: string, path: string, maxBytes: number): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch((cause: unknown) => {
    throw new ExplainedError(`The ${what} ${path} cannot be read (${messageOf(cause)}). Check the path.`, { cause });
  });
  if (bytes.length > maxBytes)
    throw new ExplainedError(`The ${what} ${path} is over the limit of ${count(maxBytes, "byte")}. Shorten it.`);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new ExplainedError(`The ${what} ${path} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

export async function readIssueFile(path: string): Promise<Issue> {
  return parseIssueFile(path, await readText("issue file", path, 256 * KIB));
}

export async function readConfigFile(path: string): Promise<ConfigFile> {
  return { name: path, text: await readText("settings file", path, 256 * KIB) };
}

export async function readInstancesFile(path: string): Promise<Instance[]> {
  return parseInstances(path, await readText("file of instances", path, 480 * KIB * KIB));
}

export async function readJournalFile(path: string): Promise<JournalEvent[]> {
  const events = parseJournal(path, await readText("journal", path, 256 * KIB * KIB));
  if (events.some(({ kind }) => kind === "model")) return events;
  throw new ExplainedError(
    `The journal ${path} holds no reply of a model. Pass a journal.jsonl from a run that called one.`,
  );
}
