import { gammaln, sum } from "simple-statistics";

/** The chance of at least this many hits in so many tries. */
export function binomialTail(hits: number, tries: number, chance: number): number {
  if (hits === 0 || chance === 1) return 1;
  const terms = Array.from({ length: tries - hits + 1 }, (_, misses) => {
    const ways = gammaln(tries + 1) - gammaln(misses + 1) - gammaln(tries - misses + 1);
    return Math.exp(ways + (tries - misses) * Math.log(chance) + misses * Math.log1p(-chance));
  });
  return Math.min(1, sum(terms));
}

/** The exact one-sided McNemar test: the chance of so many wins between equals. Ties are left out. */
export function signTest(wins: number, losses: number): number {
  return binomialTail(wins, wins + losses, 0.5);
}

/** An approximate lower 95% bound on the difference between two shares measured on the same tasks. */
export function leastGain(wins: number, losses: number, tasks: number): number {
  const won = (wins + 1) / (tasks + 2);
  const lost = (losses + 1) / (tasks + 2);
  return won - lost - 1.645 * Math.sqrt((won + lost - (won - lost) ** 2) / (tasks + 2));
}
