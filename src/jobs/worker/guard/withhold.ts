import { ExplainedError } from "../../../core/errors.js";
import type { Checkout } from "../../../core/ports/forge.js";
import type { Repository } from "../../../core/ports/repository.js";
import type { Secrets } from "../../../core/secrets.js";
import { textOf } from "../../../core/text.js";

const PATCH_WITHHELD =
  "A patch was withheld, because it holds one of Fix-Me's secrets or text in the shape of a GitHub token. Where a test needs a made-up token, use a short one.";

/** Every patch is made by the checkout's `diff`, so one with a secret is stopped before it is journalled or judged. */
export function withholdingPatches(checkout: Checkout, secrets: Secrets): Checkout {
  return { ...checkout, repository: { ...checkout.repository, diff: guardedDiff(checkout.repository, secrets) } };
}

function guardedDiff(repository: Repository, secrets: Secrets): Repository["diff"] {
  /** A diff holds these compressed. */
  async function binariesIn(from: string, to: string): Promise<(Uint8Array | null)[]> {
    const changed = (await repository.changes(from, to)).filter(({ lines }) => lines === null);
    return Promise.all(changed.map(({ path }) => repository.readFile(to, path)));
  }

  return async (from, to) => {
    const diff = await repository.diff(from, to);
    const text = textOf(diff);
    const binaries = text.includes("\nGIT binary patch\n") ? (await binariesIn(from, to)).map(textOf) : [];
    if (secrets.areInPatch(text) || binaries.some((content) => secrets.hide(content) !== content))
      throw new ExplainedError(PATCH_WITHHELD);
    return diff;
  };
}
