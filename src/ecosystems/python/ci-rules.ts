import { type CiRules, instrumentsOf } from "../ci-rules.js";

const UV_VALUED =
  /^(-[pw]|--(python|with|with-requirements|with-editable|extra|group|only-group|no-group|package|directory|project|from|spec|resolution|env-file|index))$/;
const COVERAGE_VALUED = /^--(source|omit|include|rcfile|data-file|context|concurrency)$/;
const RUNS_MODULE = /^python(?: -[WX] \S+| -[WX]\S+| -[bBEIOsu]+)* -[bBEIOsu]*m (\S+)/;
/** Modules that are better known as programs. */
const MODULES =
  /^(pip|tox|nox|hatch|uv|poetry|pdm|coverage|pipx|build|twine|flake8|mypy|ruff|black|isort|pyright|pylint)$/;
const XML_RUNNER = /^(--testrunner=)?xmlrunner\.extra\./;

const isPytestInstrument = instrumentsOf(
  /(^| )pytest\b/,
  /^--(cov|no-cov|color=|basetemp=|junit-?xml=|splits=|group=)/,
  /^--(cov(-(report|config|fail-under))?|junit-?xml|splits|group|basetemp)$/,
);

export const ciRules: CiRules = {
  commands: [
    ["ignored", /^(pyenv|conda|mamba|virtualenv|coverage|sphinx-build|mkdocs|build|pipx|cibuildwheel)( |$)/],
    [
      "ignored",
      /^(uv )?pip (list|freeze|show|check|cache|config|wheel)\b|^uv (venv|python|lock|build|tool|cache|tree)\b/,
    ],
    ["ignored", /^(poetry|pdm) (config|env|build|lock|check|self|show)\b|^hatch (env|build)\b/],
    ["ignored", /^python -m (venv|ensurepip|site)\b|setup\.py .*dist/],
    ["variant", /^(uv )?pip uninstall /],
    ["install", /^(uv )?pip install |^(uv|pdm|rye|pipenv) sync\b|^(poetry|pdm|pipenv) install\b/],
    ["install", /setup\.py (develop|install)/],
    ["start", /manage\.py migrate|^alembic upgrade/],
    [
      "test",
      /^(python( -[WX] [^-\s]\S*| -\S+)* -\w*m )?(pytest|py\.test|unittest|nose2|trial|twisted\.trial|stestr)( |$)/,
    ],
    ["test", /(manage\.py|django-admin|-m django|setup\.py) test\b/],
    ["check", /^(flake8|ruff|mypy|pyright|pylint|black|isort)( |$)/],
    ["build", /setup\.py build/],
  ],
  aliasIn(words) {
    const [first = ""] = words;
    // The project's virtual environment, whichever its folder, is the one on the PATH.
    const program = first.replace(/^(.*\/)?(\.?venv|env)\/bin\//, "").replace(/^(python|pip)[\d.]+$/, "$1");
    if (program !== first) return { program, length: 1 };
    const [start = "", module = ""] = RUNS_MODULE.exec(words.join(" ")) ?? [];
    return MODULES.test(module) ? { program: module, length: start.split(" ").length } : undefined;
  },
  wrappers: [
    ...[["uv", "run"], ["uvx"], ["uv", "tool", "run"], ["pipx", "run"]].map((start) => ({
      start,
      valued: UV_VALUED,
      becomes: (next: string) => (/^-m$|\.py$/.test(next) ? ["python"] : []),
    })),
    ...["poetry", "pdm", "pipenv", "rye"].map((name) => ({ start: [name, "run"] })),
    { start: ["coverage", "run"], valued: COVERAGE_VALUED, becomes: () => ["python"] },
  ],
  isInstrument(words, index) {
    // Django's tests under xmlrunner are the same tests, but their results bypass the probe.
    const runner = words[words[index] === "--testrunner" ? index + 1 : index] ?? "";
    return XML_RUNNER.test(runner) || isPytestInstrument(words, index);
  },
  ownVariables: /^(VIRTUAL_ENV$|TOX|NOX|HATCH|UV|PIP|POETRY|COVERAGE)/,
};
