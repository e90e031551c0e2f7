import type { Window } from "../../core/edit/windows.js";
import { isRegularFile } from "../../core/ports/repository.js";
import type { Report } from "../../core/report.js";
import type { JudgingContext } from "../loop/context.js";
import { namedIn, type View, viewOf, wholeFile, widened } from "./excerpts.js";

const ROOM = 8000;
const SHORT_FILE = 6000;
const LARGEST_FILE = 2 ** 20;
const MOST_FILES = 4;

/** What a report points to in these files, which saves the call that would read it. A short file is shown whole. */
export async function codeAtFault(context: JudgingContext, paths: string[], report: Report): Promise<View["files"]> {
  const { repository, base, syntax } = context;
  const cause = report.rootCause ?? report.summary;
  // Outside backticks, a name such as `add` is most likely just a word.
  const quoted = cause.match(/`[^`]+`/g) ?? [cause];
  const listed = (await repository.listFiles(base)).filter((file) => isRegularFile(file) && file.bytes <= LARGEST_FILE);

  const wanted: Window[] = [];
  for (const path of paths.filter((each) => listed.some((file) => file.path === each)).slice(0, MOST_FILES)) {
    const content = await repository.readFile(base, path);
    if (!content || content.includes(0)) continue;
    const defined = (await syntax.definitions(path, content)).filter(({ kind }) => kind !== "class");
    wanted.push(
      ...linesNamed(cause, path),
      ...namedIn(
        quoted,
        defined.map((definition) => ({ ...definition, path })),
      ),
      ...(content.length <= SHORT_FILE ? [wholeFile(path)] : []),
    );
  }
  return (await viewOf(context, wanted, { room: ROOM, numbered: false })).files;
}

/** Around each `cart.js:12`. */
function linesNamed(text: string, path: string): Window[] {
  return [...text.matchAll(/(?<![\w./-])([\w./-]+):(\d+)/g)]
    .filter(([, file]) => `/${path}`.endsWith(`/${file}`))
    .map(([, , line]) => widened({ path, first: Number(line), last: Number(line) }));
}
