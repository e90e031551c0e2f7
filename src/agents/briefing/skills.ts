import { issueText } from "../../core/issue.js";
import { code } from "../../core/markdown/safe.js";
import { isRegularFile, type TreeEntry } from "../../core/ports/repository.js";
import { isRelevant, type ParsedSkill, parseSkill, type Skill } from "../../core/skill.js";
import { count } from "../../core/text.js";
import type { JudgingContext } from "../loop/context.js";

/** What the files under .github/fix-me/ add to one run. */
export interface Skills {
  guidance: Skill[];
  roles: Skill[];
  /** On the files that could not be used, as Markdown. */
  notes: string[];
}

const FOLDER = ".github/fix-me/";
const ROLES = `${FOLDER}roles/`;
const MOST_FILES = 100;
const LARGEST_FILE = 12_000;
/** All of it is paid for in every request. */
const MOST_GUIDANCE = 24_000;
const MOST_ROLES = 8;
const MOST_NOTES = 5;
const BUILT_IN_ROLES = ["reporter", "fixer", "strategist", "setup", "helper", "browser", "reviewer", "moderator"];

/** The skills and roles at a trusted commit that bear on the issue and these files. No file can stop a run. */
export async function loadSkills(
  { repository, issue }: Pick<JudgingContext, "repository" | "issue">,
  commit: string,
  files: string[],
): Promise<Skills> {
  const entries = (await repository.listFiles(commit)).filter(
    ({ path }) => path.startsWith(FOLDER) && !/\/(readme\.md|\.[^/]*)$/i.test(path),
  );
  const skills: Skills = { guidance: [], roles: [], notes: [] };
  const faults: string[] = [];
  for (const entry of entries.slice(0, MOST_FILES)) {
    const parsed =
      refusalOf(entry) ?? parseSkill(entry.path, (await repository.readFile(commit, entry.path)) ?? new Uint8Array());
    if (parsed.kind === "skill" && !isRelevant(parsed.skill, issueText(issue), files)) continue;
    const fault = parsed.kind === "fault" ? parsed.fault : add(skills, parsed.skill);
    if (fault) faults.push(`${code(entry.path)} was not used. ${fault}`);
  }
  skills.notes = faults.slice(0, MOST_NOTES);
  if (faults.length > MOST_NOTES)
    skills.notes.push(`Nor could ${count(faults.length - MOST_NOTES, "more file")} under \`${FOLDER}\` be used.`);
  if (entries.length > MOST_FILES)
    skills.notes.push(
      `\`${FOLDER}\` has ${count(entries.length, "file")}, and only the first ${MOST_FILES} were read.`,
    );
  return skills;
}

function refusalOf(entry: TreeEntry): ParsedSkill | undefined {
  const { path, bytes } = entry;
  const fault = (text: string): ParsedSkill => ({ kind: "fault", fault: text });
  if (!isRegularFile(entry)) return fault("It is a link. Put the text itself there.");
  if (!/\.(md|markdown)$/i.test(path)) return fault("Only Markdown is read. End its name with `.md`.");
  if (bytes > LARGEST_FILE) return fault(`It is over ${count(LARGEST_FILE, "byte")} long. Shorten or split it.`);
  return undefined;
}

/** Gives the reason, when there is no place for it. */
function add({ guidance, roles }: Skills, skill: Skill): string | undefined {
  if (skill.path.startsWith(ROLES)) {
    if ([...BUILT_IN_ROLES, ...roles.map(({ name }) => name)].includes(skill.name))
      return `There is already a role named ${code(skill.name)}. Rename it.`;
    if (roles.length === MOST_ROLES)
      return `A run has at most ${MOST_ROLES} such roles. Narrow them with \`keywords\` or \`paths\`.`;
    roles.push(skill);
    return undefined;
  }
  if (skill.review) return `Only a role has a seat in the review. Move it to \`${ROLES}\`.`;
  if ([...guidance, skill].reduce((total, { text }) => total + text.length, 0) > MOST_GUIDANCE)
    return `A run takes at most ${count(MOST_GUIDANCE, "character")} of skills. Narrow them with \`keywords\` or \`paths\`.`;
  guidance.push(skill);
  return undefined;
}
