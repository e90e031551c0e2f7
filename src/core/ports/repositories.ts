import type { GitHubRepository } from "../run.js";

/** A repository as GitHub has just described it. The command line knows of no installation. */
export type Sighting = GitHubRepository & { installation?: number };

/**
 * All that Fix-Me keeps of a repository, in the store and on disk, is kept under the repository's key. GitHub's id is
 * given a key once, so it survives a rename or a transfer. The key is the first name that the id was seen with,
 * or `NAME#ID` if that was another repository's key. A folder's key is its name.
 */
export interface Repositories {
  /** Gives the key, and notes the present name and installation. */
  keyOf(sighting: Sighting): Promise<string>;
  /** The key of the repository that was last seen with this name, in any capitals; else the name itself. */
  keyNamed(name: string): Promise<string>;
  /** Null for a key that has no id. */
  find(key: string): Promise<GitHubRepository | null>;
  /** The names that the App kept records under before it knew ids, and that no id has been found for yet. Latest first. */
  unidentified(): Promise<string[]>;
  /** Gives the records under such a name to the repository that it leads to. */
  identify(name: string, sighting: Sighting): Promise<void>;
}
