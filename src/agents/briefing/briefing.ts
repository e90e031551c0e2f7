import { extname } from "node:path";
import { issueText, type LinkedIssue } from "../../core/issue.js";
import { attachmentsIn, visibleText } from "../../core/markdown/issue-body.js";
import { codeList } from "../../core/markdown/safe.js";
import type { Checkout, Forge } from "../../core/ports/forge.js";
import type { Image } from "../../core/ports/model.js";
import type { Skill } from "../../core/skill.js";
import { clip } from "../../core/text.js";
import { locate } from "../../locate/locate.js";
import type { RunContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import { browsingRole } from "../roles/browser/role.js";
import type { Specialist } from "../tools/delegate.js";
import { specialistsOf } from "../tools/toolkit.js";
import { GuidanceReader } from "./guidance.js";
import { type Linked, linksIn, readLinks } from "./links.js";
import { loadSkills } from "./skills.js";
import { LONGEST_COMMENT, type ShownThread, threadWithin } from "./thread.js";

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
  /** The guidance above these files that `text` lacks, as a prompt shows it. */
  guidanceAbove(paths: string[]): Promise<string>;
  /** Whether something that the issue links to has the words of anyone who may not write. */
  linksToOutsider: boolean;
  /** Recent commits' subjects. */
  subjects: string[];
}

export interface BriefingOptions {
  /** False for a pipeline whose model runs nothing, and so delegates to nobody. */
  hasTools?: boolean;
  /** In a follow-up: the pull request, the files that it changes, and what is asked of it. */
  pull?: { number: number; paths: string[]; asked: string[] };
}

/** In characters, for the issue's comments and for those of each issue that it links to. */
const ROOM = { thread: 30_000, linked: 3000 };
/** The ranking is a guess, and the fixer is given the guidance above the files that the report names. */
const GUESSED_FILES = 3;
const MOST_IMAGES = 4;

/** The public's text cannot close the tag that holds it, nor open one that would pass for the maintainers'. */
export function quoted(text: string, limit: number): string {
  return clip(visibleText(text), limit).replace(
    /<(?=\/?(issue|comment|guidance|report|strategy|task|thread|request|log|diff|review|remark|linked)\b)/gi,
    "&lt;",
  );
}

/** Output and code keep their HTML comments, which `quoted` would drop. */
export function literal(text: string, limit: number): string {
  return quoted(text.replaceAll("<!--", "<\u2060!--"), limit);
}

export function threadText({ comments, leftOut }: ShownThread): string {
  const shown = comments.map((comment) => ({ ...comment, body: quoted(comment.body, LONGEST_COMMENT) }));
  return prompt("briefing", "thread", { comments: shown, leftOut });
}

export async function brief(
  context: RunContext,
  checkout: Checkout,
  forge: Pick<Forge, "readAttachment" | "readLinked">,
  { hasTools = true, pull }: BriefingOptions = {},
): Promise<Briefing> {
  const { issue, repository, base, cache, environment, config, model, journal } = context;
  const title = quoted(issue.title, 500);
  const body = quoted(issue.body, 40_000);
  const { trustedCommit } = checkout;
  const thread = threadText(threadWithin(issue.comments, issue.author, ROOM.thread));
  const said = [...(pull?.asked ?? []).map((text) => quoted(text, LONGEST_COMMENT)), title, body, thread].join("\n\n");
  const { numbers, permalinks } = linksIn(said, checkout);
  const linked: Linked =
    numbers.length + permalinks.length === 0
      ? { issues: [], excerpts: [] }
      : await journal.step("linked", "linked", () =>
          readLinks(said, checkout, forge, [issue.number, pull?.number ?? null]),
        );

  const seesImages = model.abilities(config.agents.reporter.model ?? context.defaultModel).seesImages;
  const urls = attachmentsIn([body, thread].join("\n\n"));
  const read = await Promise.all(
    urls.map((url, index) => (seesImages && index < MOST_IMAGES ? forge.readAttachment(url) : null)),
  );
  const unread = urls.filter((_, index) => !read[index]);

  const located = await journal.step("locate", "locate", () =>
    locate({ repository, commit: base, issue: { title, body }, cache, limit: 8 }),
  );
  const files = located.filter(({ score }) => score > 0).map(({ path }) => path);
  const skills = await journal.step("skills", "skills", () => loadSkills(context, trustedCommit, files));
  const reader = await GuidanceReader.at(repository, trustedCommit);
  const general = await reader.general();
  const nested = await reader.above(pull?.paths ?? files.slice(0, GUESSED_FILES), general);
  const guidance = [...general, ...nested, ...skills.guidance];
  const canDelegate = hasTools && config.delegation.depth > 0;
  const browsing = canDelegate ? await browsingRole(context) : { role: null, note: null };
  const hasViewables = await anyViewable(context, urls.length > 0);
  return {
    text: prompt("briefing", "briefing", {
      ...environment,
      number: issue.number,
      title,
      body,
      opener: issue.author,
      thread,
      linked: linked.issues.map(shownLink),
      excerpts: linked.excerpts.map(({ place, text }) => literal(`${place}\n\n${text}`, 4000)),
      unread,
      guidance: prompt("briefing", "guidance", { guidance }),
    }),
    ranking: prompt("briefing", "ranking", { files }),
    images: read.filter((image) => image !== null),
    hasViewables,
    specialists: specialistsOf(skills.roles, hasViewables).concat(browsing.role ?? []),
    seated: skills.roles.filter(({ review }) => review),
    notes: [...noteOn(unread), ...skills.notes].concat(browsing.note ?? []),
    files,
    guidanceAbove: async (paths) => prompt("briefing", "guidance", { guidance: await reader.above(paths, guidance) }),
    linksToOutsider: linked.issues.some(
      ({ trusted, comments }) => !trusted || comments.some((comment) => !comment.trusted && !comment.own),
    ),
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

/** All of it is shown as untrusted: even its maintainers were speaking of another matter. */
function shownLink({ number, kind, state, author, title, body, comments, diff }: LinkedIssue): object {
  const peoples = comments.filter(({ own }) => !own);
  const shown = threadWithin(peoples, author, ROOM.linked);
  const said = shown.comments.map(
    (comment) => `${comment.author} (${comment.from}): ${quoted(comment.body, ROOM.linked)}`,
  );
  const text = [quoted(title, 500), quoted(body, ROOM.linked), ...said, literal(diff, ROOM.linked)];
  return { number, kind, state, text: text.filter(Boolean).join("\n\n"), leftOut: shown.leftOut };
}

function noteOn(unread: string[]): string[] {
  if (unread.length === 0) return [];
  return [
    `An attachment was not read: ${codeList(unread, 4)}. If it matters, please add what it shows to the issue as text.`,
  ];
}
