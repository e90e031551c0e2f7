/** Patterns see only this much of a line, which bounds their backtracking on any text. */
const LINE_START = 160;

const MODIFIERS = String.raw`(?:(?:export|default|declare|pub(?:\([\w ]+\))?|public|protected|private|internal|static|final|abstract|sealed|async|unsafe|const|override|synchronized|readonly|get|set) ){0,4}`;
const NAME = String.raw`([\p{L}_$][\p{L}\d_$]*)`;

const DEFINITIONS = [
  // def f, class C, function* g, func (r *T) M, pub fn f, macro_rules! m
  String.raw`^\s*${MODIFIERS}(?:def|class|function\*?|func(?: \([^()]*\))?|fn|fun|type|struct|enum|trait|@?interface|record|macro_rules!) ${NAME}`,
  // A method without a keyword: `render(props) {`, `public List<T> all(`
  String.raw`^\s+${MODIFIERS}(?!(?:if|for|while|switch|catch|function|func|return)\b)${NAME}(?:<[^<>]*>)?\([^()'"]*\)(?:: [^{};]+)? \{`,
  String.raw`^\s*(?:public|protected|private) [^=(]*?\b${NAME}\(`,
  // A function given a name: `A.prototype.f = function`, `f: async (x) =>`
  String.raw`^\s*(?:export )?(?:(?:const|let|var) )?(?:[\w$]+\.){0,3}${NAME}(?::| =) (?:async )?(?:function\b|(?:\([^()]*\)|\w+) =>)`,
  // A variable or constant at the top level
  `^${MODIFIERS}(?:(?:let|var) )?${NAME}(?:: [^=]+)? = `,
].map((source) => new RegExp(source, "u"));

/** The name that a line of Python, JavaScript, TypeScript, Go, Rust, Java or a language like them defines. */
export function definedBy(line: string): string | undefined {
  const start = line.slice(0, LINE_START);
  if (!/[({=:]|^\s*(?:class|def|pub|struct|type) /.test(start)) return undefined;
  for (const pattern of DEFINITIONS) {
    const name = pattern.exec(start)?.[1];
    if (name) return name;
  }
  return undefined;
}

const IMPORT =
  /^\s*(?:from|import|use) (?:static )?([\w.:]+)(?: import|[;:]|\s*$| as)|(?:from |require\()["']([^"']+)["']/;

/** The module that a line imports, as written. */
export function importedBy(line: string): string | undefined {
  const match = IMPORT.exec(line.slice(0, LINE_START));
  return match?.[1] ?? match?.[2];
}

/** What stands between quotes on a line, where it is long enough to be a message. */
export function messagesIn(line: string): string[] {
  return line.match(/"[^"]{12,200}"|'[^']{12,200}'|`[^`]{12,200}`/g) ?? [];
}
