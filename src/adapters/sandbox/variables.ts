/** Every command's variables. Tests can see them, so they are only those that a hosted CI machine has as well. */
export const COMMON_VARIABLES = { CI: "true", LANG: "C.UTF-8" };

/**
 * Mends what an image expects of its entry point or of root. pip puts a plain user's scripts in ~/.local/bin, and
 * Maven's images name root's folder in MAVEN_CONFIG, which `mvnw` takes for an argument.
 */
export const USER_PROFILE = 'export PATH="$HOME/.local/bin:$PATH"; unset MAVEN_CONFIG; ';

export function pickVariables(env: NodeJS.ProcessEnv, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}
