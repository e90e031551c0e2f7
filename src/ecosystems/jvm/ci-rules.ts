import type { CiRules } from "../ci-rules.js";

export const ciRules: CiRules = {
  commands: [["test", /^(\S*\/)?(mvnw?|gradlew?)( \S+)* (test|verify|check|build|install|package)( |$)/]],
  // One call names several goals, so one that tests may deploy as well.
  publishes: ([first = "", ...goals]) =>
    /^(\S*\/)?(mvnw?|gradlew?)$/.test(first)
      ? goals.some((goal) => /^:?(deploy|publish|release)/.test(goal))
      : undefined,
  ownVariables: /^MAVEN/,
};
