import type { HostedIssue } from "../../test/support/github/index.js";
import type { FakeReply } from "../../test/support/provider.js";
import { bash, edit, submitReport } from "../../test/support/script.js";

/** One kind of large input, in a run of its own. */
export interface SizeInput {
  name: string;
  /** Adds to the issue before it is labelled. */
  prepare?(issue: HostedIssue): unknown;
  /** The repository's test command. With one, the run goes all the way to a pull request. */
  test?: string;
  /** The reporter's replies, in a run that ends with its question. */
  reporter?: FakeReply[];
}

const ASKS = submitReport({ status: "needs_info", summary: "Which version?" });
const PATTERNS: [text: string, times: number][] = [
  ["- ", 4000],
  [">", 8000],
  ["*a_ ", 16_000],
  ["[a](", 16_000],
];

export function sizeInputs(scale: number): SizeInput[] {
  const [classes, cases] = [20_000 * scale, 50_000 * scale];
  const javaFiles = `mkdir -p build/shop && seq ${classes} | sed 's|.*|build/shop/T&.java|' | xargs touch`;
  const testcases = `seq ${classes} | sed 's|.*|<testcase classname="shop.T&" name="adds"/>|'`;
  const half = `yes 'f(1);' | head -n ${500_000 * scale} | tr -d '\\n'`;
  return [
    {
      name: "a stranger's comments",
      async prepare(issue) {
        // Text with no hidden comment and no picture would not be parsed at all.
        for (const [text, times] of PATTERNS)
          await issue.say(`${text.repeat(times * scale)} <!-- a --> ![a](b)`, "eve");
      },
      reporter: [ASKS],
    },
    {
      name: `${500 * scale} commenters`,
      prepare(issue) {
        for (let person = 0; person < 500 * scale; person++) issue.comment("It happens to me too.", `person${person}`);
      },
      reporter: [ASKS],
    },
    {
      name: `an edit in a line of ${5 * scale} MB`,
      reporter: [
        bash(`{ ${half}; printf 'total(0);'; ${half}; } > bundle.js`),
        edit("bundle.js", "total(0)", "total(1)"),
        ASKS,
      ],
    },
    {
      name: `${classes} JUnit cases and Java files`,
      test: `${javaFiles} && { echo '<testsuite>'; ${testcases}; echo '</testsuite>'; } > build/report.xml`,
    },
    { name: `${cases} TAP cases`, test: `echo 1..${cases}; seq ${cases} | sed 's/.*/ok & - case &/'` },
  ];
}
