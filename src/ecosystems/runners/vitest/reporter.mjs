// @ts-check
// Reads Vitest's task tree, which has kept its shape while the reporter interface changed.
import { createRequire } from "node:module";

/** @type {typeof import("../probes/node/report.cjs")} */
const { Report, describeError, restoreArguments } = createRequire(import.meta.url)("../probes/node/report.cjs");

/**
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {boolean} [fails]
 * @property {Task[]} [tasks]
 * @property {{ state: string, errors?: object[] }} [result]
 */
/** @typedef {Task & { id: string, filepath: string, projectName?: string, meta?: { typecheck?: boolean } }} TestFile */
/** @typedef {{ bail?: number, exclude: string[], snapshotOptions: { updateSnapshot: string }, dangerouslyIgnoreUnhandledErrors?: boolean }} Config */
/**
 * @typedef {object} Vitest
 * @property {Config} config
 * @property {{ config: Config }[]} [projects]
 * @property {{ getFiles(): TestFile[], idMap: Map<string, Task | TestFile>, getUnhandledErrors(): { VITEST_TEST_PATH?: string }[] }} state
 */

/** @param {Task} task @param {string[]} name @returns {{ task: Task, name: string[] }[]} */
function walk(task, name) {
  return [...(task.tasks ?? []).flatMap((child) => walk(child, [...name, child.name])), { task, name }];
}

/** @param {TestFile} file */
function tasksOf(file) {
  return walk(file, [...(file.projectName ? [file.projectName] : []), ...(file.meta?.typecheck ? ["types"] : [])]);
}

/** @param {Task} task */
function errorsOf(task) {
  return (task.result?.errors ?? []).map(describeError).join("\n");
}

export default class VitestProbe {
  report = new Report("vitest");
  /** @type {Set<string>} */
  reported = new Set();
  ended = false;
  /** @type {Vitest | undefined} */
  vitest;

  /** @param {Vitest} vitest */
  onInit(vitest) {
    this.vitest = vitest;
    restoreArguments();
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.bail = 0;
      config.snapshotOptions.updateSnapshot = "none";
      // A project on Plug'n'Play has no node_modules to leave out, but Fix-Me's installation of it has.
      if (process.env.YARN_NODE_LINKER) config.exclude = [...config.exclude, "**/node_modules/**"];
    }
  }

  /** Vitest sends progress in batches, so a test that blocks its worker is never seen to start. @param {TestFile[]} files */
  onCollected(files = []) {
    for (const file of files) {
      for (const { task, name } of tasksOf(file)) {
        if (!task.tasks && task.mode === "run" && !this.reported.has(file.id)) this.report.started(file.filepath, name);
      }
    }
  }

  /** @param {{ task: TestFile }} module */
  onTestModuleCollected(module) {
    this.onCollected([module.task]);
  }

  /** @param {[string][]} updates */
  onTaskUpdate(updates) {
    for (const [id] of updates) {
      const task = this.vitest?.state.idMap.get(id);
      if (task && "filepath" in task && /^(pass|fail)$/.test(task.result?.state ?? "")) this.reportFile(task);
    }
  }

  /** @param {unknown} [_modules] @param {unknown} [_errors] @param {string} [reason] */
  onTestRunEnd(_modules, _errors, reason) {
    if (!this.vitest || this.ended) return;
    this.ended = true;
    for (const file of this.vitest.state.getFiles()) this.reportFile(file);
    if (reason !== "interrupted") this.report.end();
    if (this.vitest.config.dangerouslyIgnoreUnhandledErrors) return;
    for (const error of this.vitest.state.getUnhandledErrors()) {
      this.report.error(error.VITEST_TEST_PATH, [], describeError(error));
    }
  }

  onFinished() {
    this.onTestRunEnd();
  }

  /** @param {TestFile} file */
  reportFile(file) {
    if (this.reported.has(file.id)) return;
    this.reported.add(file.id);
    const tasks = tasksOf(file);
    for (const { task, name } of tasks) {
      const state = task.result?.state ?? task.mode;
      const errors = errorsOf(task);
      if (task.tasks) {
        if (errors && !/^Error: No test (suite )?found/.test(errors)) this.report.error(file.filepath, name, errors);
      } else if (state === "fail") this.report.result(file.filepath, name, "failed", errors);
      else if (state === "pass") this.report.result(file.filepath, name, task.fails ? "skipped" : "passed");
      else if (state === "skip" || state === "todo") this.report.result(file.filepath, name, "skipped");
      else {
        // Before Vitest 2, a test whose suite's hook failed is left as it was.
        const hook = tasks.find((outer) => errorsOf(outer.task) && outer.name.every((part, at) => name[at] === part));
        if (hook) this.report.result(file.filepath, name, "failed", errorsOf(hook.task));
      }
    }
  }
}
