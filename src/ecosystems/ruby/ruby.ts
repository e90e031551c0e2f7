import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "../ecosystem.js";
import { wholeCheck } from "../file-by-file.js";
import type { Folder } from "../folder.js";
import { pinnedVersion, versionNumber } from "../pinned-version.js";
import { failures } from "./failures.js";
import { files, testFiles } from "./files.js";

const SPECS = "spec/**/*_spec.rb";
const TESTS = "test/**/{*_test,test_*}.rb";
/** Loads the test files as Rake's task would, for a project that has none. */
const LOAD_TESTS = `ruby -Ilib -Itest -e 'Dir["${TESTS}"].uniq.sort.each { |file| require "./#{file}" }'`;

export const ruby: Ecosystem = {
  name: "Ruby",
  markers: ["Gemfile", "*.gemspec"],
  sources: ["**/*.rb"],
  looseTests: [],
  programs: ["ruby", "bundle", "rake", "rspec"],
  // Many a Gemfile is only there for a documentation site or a release tool.
  needsTests: true,
  hasTests: async (folder) => folder.hasAny(SPECS, TESTS),
  plan,
  files,
  testFiles,
  failures,
  packaging: {
    registries: ["rubygems.org", "index.rubygems.org"],
    mirrorVariables: /^BUNDLE_MIRROR__\w+$/,
    registrySettings: /(^|\/)\.bundle\/config$/,
    installs: /^bundle install$/,
    installsFrom: ["Gemfile", "Gemfile.lock"],
    // A Gemfile is a program, so a patch's new gems cannot be installed without running it.
    formats: [],
  },
  ci: {
    commands: [
      ["ignored", /^ruby -v$/],
      ["fetch", /^gem install /],
      ["install", /^bundle install\b/],
      ["test", /^rspec( |$)|^bundle exec (rspec|rake( test| spec|$))/],
      ["check", /^rubocop( |$)/],
    ],
  },
  toolchain: { homes: { RBENV_ROOT: ".rbenv" }, versionVariables: ["RBENV_VERSION"] },
  grammars: [{ name: "ruby", endings: [".rb", ".rake", ".gemspec"] }],
  syntaxToolFor: (path) => (path.endsWith(".rb") ? { name: "`ruby -c`", command: 'ruby -c "$text"', valid: "" } : null),
};

async function plan(folder: Folder, root: Folder): Promise<ProjectPlan> {
  const bundled = folder.has("Gemfile");
  const run = (command: string): string => (bundled ? `bundle exec ${command}` : command);
  const declared = (await folder.sample(folder.matching(["Gemfile", "*.gemspec"]))).join("\n");
  const pin = (await pinnedVersion([folder, root], [".ruby-version"], ["ruby"]))?.replace(/^ruby-/, "");
  const rakefile = await folder.text("Rakefile");
  const tests = [
    ...(folder.hasAny(SPECS)
      ? [run(/\brspec\b/.test(declared) || folder.has(".rspec") || !rakefile ? "rspec" : "rake")]
      : []),
    ...(folder.hasAny(TESTS) ? [run(minitestCommand(folder, rakefile))] : []),
  ];
  const compile = /ExtensionTask/.test(rakefile) ? [run("rake compile")] : [];
  return {
    ...NOTHING_TO_RUN,
    image: `ruby:${versionNumber(pin ?? /^ruby ["'](\d[\d.]*)["']/m.exec(declared)?.[1]) ?? "3.3"}`,
    // Gems that are installed already spare the download.
    setup: bundled ? ["bundle install --local || bundle install"] : [],
    manifests: folder.matching(["Gemfile{,.lock}", "*.gemspec", "lib/**/version.rb", ".ruby-version"]),
    // Set-up's own Gemfile.lock may not outlast it.
    refresh: [...(bundled && !folder.has("Gemfile.lock") ? ["bundle install --local --quiet"] : []), ...compile],
    build: compile,
    test:
      tests.length > 1
        ? `failed=0; ${tests.map((each) => `${each} || failed=1; `).join("")}[ $failed = 0 ]`
        : (tests[0] ?? null),
    checks: folder.has(".rubocop.yml") && /\brubocop\b/.test(declared) ? [wholeCheck(run("rubocop"))] : [],
    env: { GEM_HOME: "$HOME/.gems", PATH: "$HOME/.gems/bin:$PATH" },
  };
}

function minitestCommand(folder: Folder, rakefile: string): string {
  if (folder.has("bin/rails")) return "bin/rails test";
  // The task is called `test` unless it is given another name.
  return /TestTask\.(new|create)(\s*(do|\{|$)|[ (]+[:"']?test\b)|Hoe\.spec/m.test(rakefile) ? "rake test" : LOAD_TESTS;
}
