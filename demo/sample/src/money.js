/** `percent` of an amount, to the nearest cent. */
export function percentOf(cents, percent) {
  return Math.round((cents * percent) / 100);
}

/** Divides an amount in proportion to `weights`. */
export function allocate(cents, weights) {
  const whole = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => Math.round((cents * weight) / whole));
}
