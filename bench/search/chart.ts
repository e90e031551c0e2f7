import { METHOD_NAMES, type MethodName, ROUNDS } from "./contest.js";

/** The share solved within each number of rounds, from 0. */
export type Curves = Record<MethodName, number[]>;

const LINES: Record<MethodName, { label: string; style: string }> = {
  intention: { label: "intention search", style: 'stroke="#0b62c4"' },
  random: { label: "random untried strategy", style: 'stroke="#c25e00" stroke-dasharray="6 3"' },
  resample: { label: "resampling", style: 'stroke="#555" stroke-dasharray="2 3"' },
};
const [LEFT, TOP, PANEL, GAP, HEIGHT] = [50, 60, 140, 24, 170];
const HIGHEST_SHARE = 0.8;

const yOf = (share: number): number => Math.round(TOP + HEIGHT * (1 - share / HIGHEST_SHARE));
const text = (x: number, y: number, words: string | number, anchor = "middle"): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;
const line = (points: number[][], style: string): string =>
  `<polyline points="${points.join(" ")}" fill="none" ${style}/>`;
const level = (from: number, to: number, y: number, style: string): string =>
  line(
    [from, to].map((x) => [x, y]),
    style,
  );
const SHARES = [0, 0.2, 0.4, 0.6, 0.8];

function panel(name: string, curves: Curves, left: number): string[] {
  const xOf = (round: number): number => left + (PANEL * round) / ROUNDS;
  return [
    text(left + PANEL / 2, TOP - 10, name),
    ...SHARES.map((share) => level(left, left + PANEL, yOf(share), 'stroke="#ddd"')),
    ...curves.intention.map((_, round) => text(xOf(round), TOP + HEIGHT + 16, round)),
    ...METHOD_NAMES.map((method) =>
      line(
        curves[method].map((share, round) => [xOf(round), yOf(share)]),
        `stroke-width="2" ${LINES[method].style}`,
      ),
    ),
  ];
}

export function chart(landscapes: [string, Curves][]): string {
  const width = LEFT + landscapes.length * (PANEL + GAP);
  const legend = Object.values(LINES).flatMap(({ label, style }, at) => {
    const left = LEFT + at * 220;
    return [level(left, left + 30, 18, `stroke-width="2" ${style}`), text(left + 38, 22, label, "start")];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} 280" font-family="sans-serif" font-size="13">`,
    "<title>Share of synthetic landscapes solved, by round</title>",
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...legend,
    ...SHARES.map((share) => text(LEFT - 8, yOf(share) + 4, `${Math.round(share * 100)}%`, "end")),
    ...landscapes.flatMap(([name, curves], at) => panel(name, curves, LEFT + at * (PANEL + GAP))),
    text(width / 2, 270, "Share solved within so many rounds, on synthetic landscapes"),
    "</svg>\n",
  ].join("\n");
}
