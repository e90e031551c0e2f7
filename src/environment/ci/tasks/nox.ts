import { optionValues } from "../../../ecosystems/ci-job.js";
import { pythonQuestion } from "./python-tools.js";
import type { TaskCall, TaskRunner } from "./task.js";

/** nox has no dry run, so its sessions are given methods that only say what they were asked to do. */
const PROGRAM = `
import nox.__main__, nox.sessions
Session = nox.sessions.Session
def run(session, *words, env=None, **_):
    own = {name: value for name, value in session.env.items() if os.environ.get(name) != value}
    say(words, {**own, **(env or {})}, os.getcwd())
    return ""
Session.run = Session.run_install = Session.run_always = run
Session.install = lambda session, *words, **_: say(["pip", "install", *words])
Session.notify = lambda *_, **__: None
chosen = ["--sessions", *given["names"]] if given["names"] else []
sys.argv = ["nox", "--no-venv", "--force-python", given["python"], *chosen, "--", *given["posargs"]]
os.environ["NOX_SCRIPT_MODE"] = "none"
try:
    nox.__main__.main()
except SystemExit:
    sys.exit(answer.tell() == 0)
`;

function names({ words, env }: TaskCall): string[] {
  const chosen = [...optionValues(words, "-s", "-e", "--session", "--sessions"), env.NOXSESSION ?? ""];
  // The version is given apart, since this one may not be at hand.
  return chosen.map((name) => name.replace(/-(\d[\d.]*|\$\?)$/, "")).filter((name) => /^\w/.test(name));
}

export const nox: TaskRunner = {
  program: "nox",
  names,
  async usual(folder) {
    const session = /^def (tests?|unit(?:_?tests?)?)\(/m.exec(await folder.text("noxfile.py"))?.[1];
    return session ? { command: `nox -s ${session}`, file: "noxfile.py" } : null;
  },
  async script(call, ask) {
    const { words, folder, python } = call;
    const usual = (await nox.usual(folder))?.command.split(" ").slice(2) ?? [];
    const chosen = names(call).length > 0 ? names(call) : usual;
    // A session is the project's own code, so only one that was named is started.
    if (chosen.length === 0) return null;
    const posargs = words.includes("--") ? words.slice(words.indexOf("--") + 1) : [];
    return ask(pythonQuestion(["nox"], PROGRAM, { names: chosen, python, posargs }, folder, ["noxfile.py"]));
  },
};
