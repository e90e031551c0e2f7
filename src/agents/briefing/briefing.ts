import { extname } from "node:path";
import { issueText } from "../../core/issue.js";
import { attachmentsIn, visibleText } from "../../core/markdown/issue-body.js";
import { codeList } from "../../core/markdown/safe.js";
import type { Checkout, Forge } from "../../core/ports/forge.js";
import type { Image } from "../../core/ports/model.js";
import type { Skill } from "../../core/skill.js";
import { clip, textOf } from "../../core/text.js";
import { locate } from "../../locate/locate.js";
import type { RunContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import { browsingRole } from "../roles/browser/role.js";
import type { Specialist } from "../tools/delegate.js";
import { specialistsOf } from "../tools/toolkit.js";
import { loadSkills } from "./skills.js";

/** What every agent is told of the issue and the repository. */
export interface Briefing {
  text: string;
  /** The likeliest files, for whoever has no report to go by yet. */
  ranking: string;
  images: Image[];
  /** The repository or the issue has a PDF, or a picture that a model can see. */
  hasViewables: boolean;
  /** Whom an agent can delegate to. */
  specialists: Specialist[];
  /** The maintainers' roles that have a seat in the review. */
  seated: Skill[];
  /** What could not be read or used, as Markdown for the maintainer. */
  notes: string[];
  /** The likeliest files, best first. */
  files: string[];
  /** Recent commits' subjects. */
  subjects: string[];
}

const GUIDANCE_FILES = ["AGENTS.md", "CLAUDE.md", ".openhands/microagents/repo.md"];
const MOST_IMAGES = 4;

/** The public's text cannot close the tag that holds it, nor open one that would pass for the maintainers'. */
export function quoted(text: string, limit: number): string {
  return clip(visibleText(text), limit).replace(
    /<(?=\/?(issue|comment|guidance|report|strategy|task|thread|request|log|diff|review|remark)\b)/gi,
    "&lt;",
  );
}

/** `hasTools` is false for a pipeline whose model runs nothing, and so delegates to nobody. */
export async function brief(
  context: RunContext,
  { trustedCommit }: Checkout,
  forge: Pick<Forge, "readAttachment">,
  { hasTools = true } = {},
): Promise<Briefing> {
  const { issue, repository, base, cache, environment, config, model, journal } = context;
  const title = quoted(issue.title, 500);
  const body = quoted(issue.body, 40_000);
  const comments = issue.comments.slice(-12).map((comment) => ({ ...comment, body: quoted(comment.body, 4000) }));

  const seesImages = model.abilities(config.agents.reporter.model ?? context.defaultModel).seesImages;
  const urls = attachmentsIn([body, ...comments.map((comment) => comment.body)].join("\n\n"));
  const read = await Promise.all(
    urls.map((url, index) => (seesImages && index < MOST_IMAGES ? forge.readAttachment(url) : null)),
  );
  const unread = urls.filter((_, index) => !read[index]);

  const located = await journal.step("locate", "locate", () =>
    locate({ repository, commit: base, issue: { title, body }, cache, limit: 8 }),
  );
  const files = located.filter(({ score }) => score > 0).map(({ path }) => path);
  const skills = await journal.step("skills", "skills", () => loadSkills(context, trustedCommit, files));
  const guidance = [...(await guidanceAt(context, trustedCommit)), ...skills.guidance];
  const canDelegate = hasTools && config.delegation.depth > 0;
  const browsing = canDelegate ? await browsingRole(context) : { role: null, note: null };
  const hasViewables = await anyViewable(context, urls.length > 0);
  return {
    text: prompt("briefing", "briefing", {
      ...environment,
      number: issue.number,
      title,
      body,
      comments,
      unread,
      guidance,
    }),
    ranking: prompt("briefing", "ranking", { files }),
    images: read.filter((image) => image !== null),
    hasViewables,
    specialists: specialistsOf(skills.roles, hasViewables).concat(browsing.role ?? []),
    seated: skills.roles.filter(({ review }) => review),
    notes: [...noteOn(unread), ...skills.notes].concat(browsing.note ?? []),
    files,
    subjects: (await repository.history(base, 30)).map(({ subject }) => subject),
  };
}

/** An issue that speaks of such files may be about code that makes them. */
async function anyViewable(context: RunContext, hasAttachments: boolean): Promise<boolean> {
  const { repository, base, issue, config, model, defaultModel } = context;
  const text = [issueText(issue), ...(await repository.listFiles(base)).map(({ path }) => extname(path))].join("\n");
  const sees = Object.values(config.agents).some((agent) => model.abilities(agent.model ?? defaultModel).seesImages);
  return /\bpdf\b/i.test(text) || (sees && (hasAttachments || /\b(png|jpe?g|gif|webp)\b/i.test(text)));
}

function noteOn(unread: string[]): string[] {
  if (unread.length === 0) return [];
  return [
    `An attachment was not read: ${codeList(unread, 4)}. If it matters, please add what it shows to the issue as text.`,
  ];
}

async function guidanceAt({ repository }: RunContext, commit: string): Promise<{ path: string; text: string }[]> {
  const byText = new Map<string, string>();
  for (const path of GUIDANCE_FILES) {
    const text = textOf(await repository.readFile(commit, path)).trim();
    // One of these files is often a link to another, or only imports it.
    const isPointer = GUIDANCE_FILES.some((other) => text.replace(/^(@|(\.\.?\/)+)/, "") === other);
    if (text && !isPointer && !byText.has(text)) byText.set(text, path);
  }
  return [...byText].map(([text, path]) => ({ path, text: clip(text, 12_000) }));
}
