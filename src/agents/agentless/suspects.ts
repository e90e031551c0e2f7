import { z } from "zod";
import type { Window } from "../../core/edit/windows.js";
import { issueText } from "../../core/issue.js";
import { isRegularFile } from "../../core/ports/repository.js";
import type { Definition } from "../../core/ports/syntax.js";
import { repositoryPath } from "../../core/repository-path.js";
import { clip } from "../../core/text.js";
import { isTestFile } from "../../ecosystems/test-files.js";
import type { Briefing } from "../briefing/briefing.js";
import { namedIn, roomFor, wholeFile } from "../briefing/excerpts.js";
import type { ModelContext, RunContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";
import { fileTree } from "./file-tree.js";
import { sample } from "./sampling.js";

/** Where the issue is thought to be, likeliest first. */
export interface Suspects {
  files: string[];
  /** Classes, functions and variables; whole files when none could be named. */
  elements: Window[];
}

interface Source {
  path: string;
  content: Uint8Array;
}

const fileChooser: Role<{ files: string[] }> = {
  name: "agentless-files",
  tools: [],
  submit: {
    name: "submit_files",
    schema: z.object({ files: z.array(z.string()).describe("Paths from the repository's root, likeliest first.") }),
  },
};

const elementChooser: Role<{ elements: string[] }> = {
  name: "agentless-elements",
  tools: [],
  submit: {
    name: "submit_elements",
    schema: z.object({ elements: z.array(z.string()).describe("Names of functions, methods, classes or variables.") }),
  },
};

const FILES_KEPT = 3;
const LARGEST_FILE = 2 * 1024 * 1024;

/** Narrows the repository to a few files, and their skeletons to a few definitions. A run pays for this once. */
export function findSuspects(context: RunContext, briefing: Briefing): Promise<Suspects> {
  return context.journal.step("suspects", "reporter/suspects", async () => {
    const sources = await chooseFiles(context, briefing);
    const elements = sources.length > 0 ? await chooseElements(context, briefing, sources) : [];
    return { files: sources.map(({ path }) => path), elements };
  });
}

async function chooseFiles(context: RunContext, briefing: Briefing): Promise<Source[]> {
  const { repository, base, config } = context;
  const readable = (await repository.listFiles(base))
    .filter((entry) => isRegularFile(entry) && entry.bytes <= LARGEST_FILE)
    .map(({ path }) => path);
  const offered = readable.filter((path) => !isTestFile(path));
  const tree = fileTree(offered, briefing.files, roomFor(context, config.agents.reporter));

  const chosen = await choose(context, briefing, { step: "files", role: fileChooser, shown: tree }, ({ files }) =>
    files.flatMap((path) => repositoryPath(path) ?? []).filter((path) => readable.includes(path)),
  );
  const named = chosen.slice(0, FILES_KEPT);
  const ranked = briefing.files.filter((path) => offered.includes(path)).slice(0, FILES_KEPT);
  const sources: Source[] = [];
  for (const path of new Set([...named.filter((each) => ranked.includes(each)), ...named, ...ranked])) {
    const content = await repository.readFile(base, path);
    if (content && !content.includes(0)) sources.push({ path, content });
  }
  return sources.slice(0, FILES_KEPT);
}

async function chooseElements(context: RunContext, briefing: Briefing, sources: Source[]): Promise<Window[]> {
  const { syntax, config, issue } = context;
  const room = Math.floor(roomFor(context, config.agents.reporter) / sources.length);
  const files: { path: string; text: string }[] = [];
  const defined: (Definition & { path: string })[] = [];
  for (const { path, content } of sources) {
    files.push({ path, text: clip(await syntax.skeleton(path, content), room) });
    for (const definition of await syntax.definitions(path, content)) defined.push({ ...definition, path });
  }
  const windowsOf = (texts: string[]): Window[] => namedIn(texts, defined);

  const question = { step: "elements", role: elementChooser, shown: { files } };
  const chosen =
    defined.length > 0 ? await choose(context, briefing, question, ({ elements }) => windowsOf(elements)) : [];
  // A huge file is cut short, so what the issue names in it goes first.
  return chosen.length > 0 ? chosen : [...windowsOf([issueText(issue)]), ...sources.map(({ path }) => wholeFile(path))];
}

/** The usable part of one answer. It is empty when the model, the provider or the budget fails. */
async function choose<Submission, Item>(
  context: ModelContext,
  briefing: Briefing,
  { step, role, shown }: { step: string; role: Role<Submission>; shown: object },
  usable: (submission: Submission) => Item[],
): Promise<Item[]> {
  const { answers } = await sample<Submission, Item[]>(context, {
    path: `reporter/${step}`,
    role,
    settings: context.config.agents.reporter,
    images: briefing.images,
    questions: [
      {
        task: prompt(role.name, "task", { briefing: briefing.text, ranking: briefing.ranking, ...shown }),
        async weigh(submission) {
          const answer = usable(submission);
          return answer.length > 0 ? { answer } : { answer, feedback: prompt(role.name, "returned") };
        },
      },
    ],
  });
  return answers[0] ?? [];
}
