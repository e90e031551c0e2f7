/** Every command's variables: nobody is there to page, edit, answer or see colours. */
export const COMMON_VARIABLES = {
  CI: "true",
  NO_COLOR: "1",
  TERM: "dumb",
  LANG: "C.UTF-8",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  PIP_NO_INPUT: "1",
};

export function pickVariables(env: NodeJS.ProcessEnv, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

/** A proxy's address may hold a password, so only a sandbox with network is told it. */
export function proxyVariables(env: NodeJS.ProcessEnv, network: boolean): Record<string, string> {
  const names = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
  return network ? pickVariables(env, names) : {};
}
