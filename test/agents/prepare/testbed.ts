import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { type Choices, prepare, signal } from "../../environment/rig.js";
import type { TestRepository } from "../../support/git.js";
import { testSandboxes } from "../../support/sandboxes.js";

/** A repository's current commit, set up in real sandboxes. */
export async function testbedOf(project: TestRepository, choices: Choices = {}) {
  const settings = { setup: [], test: "true", ...choices.settings };
  const environment = await prepare(testSandboxes(), project, { ...choices, settings });
  return {
    repository: project.repository,
    base: project.head,
    environment,
    signal,
    syntax: treeSitterSyntax(GRAMMARS),
  };
}
