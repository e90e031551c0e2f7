import type { GitHubRepository } from "../run.js";

export interface InstalledRepository extends GitHubRepository {
  installation: number;
}

/** An event that no attempt has brought to the App. */
export interface MissedDelivery {
  /** Of its latest attempt. It can exceed 2^53. */
  id: string;
  event: string;
  /** How many were made in the time asked about. */
  attempts: number;
}

/** The last time that an open issue was given a label which it still carries. */
export interface Labelling {
  id: string;
  issue: number;
  sender: string;
  /** In milliseconds since the epoch. */
  at: number;
  /** The text as it stood at that moment, whatever its author has made of it since. */
  title: string;
  body: string;
  /** Fix-Me has written or edited a comment on the issue since. */
  answered: boolean;
}

/** What GitHub can tell of the events that the App did not get. Failures are thrown as ExplainedError. */
export interface Deliveries {
  /** Oldest first. `since` is in milliseconds since the epoch; GitHub keeps three days. */
  missed(since: number): Promise<MissedDelivery[]>;
  /** GitHub sends the event again a little later, under its first X-GitHub-Delivery. */
  redeliver(id: string): Promise<void>;
  /** Those that can have issues, in every installation that GitHub lets the App use. */
  repositories(): Promise<InstalledRepository[]>;
  /** The repository that a name leads to now, through any rename or transfer. Null when the App is not installed there. */
  repositoryAt(name: string): Promise<InstalledRepository | null>;
  /** Oldest issue first, without those that a bot labelled or that cannot be read. One that `skip` turns down costs no request. */
  labelled(
    target: Omit<InstalledRepository, "id">,
    label: string,
    skip: (issue: number, updatedAt: number) => boolean,
  ): Promise<Labelling[]>;
}
