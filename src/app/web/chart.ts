import { dollars } from "../../core/text.js";
import { percent } from "./figures.js";

export interface Bar {
  name: string;
  /** Its runs, or its own page. */
  href: string;
  usd: number;
  /** Some of what it stands for has no known price. */
  isPartial: boolean;
  /** It has no value, which is not the same as zero. */
  isVoid?: boolean;
  value: string;
  note: string;
}

export function chart(bars: Bar[], labelEvery: number): object {
  const highest = Math.max(...bars.map(({ usd }) => usd)) || 1;
  const power = 10 ** Math.floor(Math.log10(highest));
  const top = power * ([1, 2, 4, 6, 8].find((step) => step * power >= highest) ?? 10);
  const slot = 1 / bars.length;
  return {
    scale: [1, 0.5, 0].map((share) => ({ y: percent(1 - share), text: dollars(top * share) })),
    hasPartial: bars.some(({ isPartial }) => isPartial),
    bars: bars.map((bar, index) => {
      const height = bar.usd > 0 ? Math.max(0.01, bar.usd / top) : 0;
      return {
        ...bar,
        isLabelled: index % labelEvery === 0,
        x: percent((index + 0.14) * slot),
        middle: percent((index + 0.5) * slot),
        width: percent(0.72 * slot),
        y: percent(1 - height),
        height: percent(height),
      };
    }),
  };
}
