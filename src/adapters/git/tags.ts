import { git, lines } from "./command.js";

export async function tagNames(dir: string, commit: string, holding?: string): Promise<string[]> {
  const filters = [`--merged=${commit}`, ...(holding ? [`--contains=${holding}`] : [])];
  const order = ["--sort=version:refname", "--sort=creatordate"];
  return lines(await git(dir, ["for-each-ref", ...filters, ...order, "--format=%(refname:lstrip=2)", "refs/tags"]));
}
