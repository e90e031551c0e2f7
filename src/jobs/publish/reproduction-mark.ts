import { z } from "zod";
import { parseJson } from "../../core/json.js";
import type { Reproduction } from "../../core/report.js";

// Fix-Me's records of a repository are erased when it is removed from the App. So a pull request says itself where its
// reproduction is. That proves nothing: a follow-up must see the test fail on the base again.

const place = z.object({ files: z.array(z.string()), command: z.string() });
const MARK = /^<!-- fix-me:reproduction ([\w-]+) -->/m;
const LONGEST = 2000;

export function markOf({ files, command }: Reproduction): string | null {
  const packed = Buffer.from(JSON.stringify({ files, command })).toString("base64url");
  return packed.length <= LONGEST ? `<!-- fix-me:reproduction ${packed} -->` : null;
}

export function reproductionIn(body: string): z.infer<typeof place> | undefined {
  return place.safeParse(parseJson(Buffer.from(MARK.exec(body)?.[1] ?? "", "base64url").toString())).data;
}
