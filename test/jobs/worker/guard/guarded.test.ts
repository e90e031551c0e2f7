import { expect, test, vi } from "vitest";
import { Interrupted } from "../../../../src/core/run.js";
import { Secrets, WITHHELD } from "../../../../src/core/secrets.js";
import { guarded } from "../../../../src/jobs/worker/guard/guarded.js";

const SECRET = "made-up-Secret-42";
const secrets = new Secrets([SECRET]);
const lostLease = { renew: () => Promise.reject(new Interrupted({ kind: "handed-over" })) };

test.each(["ensureComment", "releaseWorkflows", "react", "closeIssue", "readAndDelete", "toString"])(
  "a write called %s proves the lease first, and carries no secret",
  async (name) => {
    const write = vi.fn(async (..._args: unknown[]) => "written");
    const lease = { renew: vi.fn(async () => expect(write).not.toHaveBeenCalled()) };

    await expect(guarded({ [name]: write }, { secrets, lease: lostLease })[name]("late")).rejects.toThrow(Interrupted);
    const port = guarded({ [name]: write }, { secrets, lease });
    expect(await port[name](`a ${SECRET}`, { lines: [SECRET] }, 0, undefined)).toBe("written");

    expect(lease.renew).toHaveBeenCalledOnce();
    expect(write.mock.calls).toEqual([[`a ${WITHHELD}`, { lines: [WITHHELD] }, 0, undefined]]);
  },
);

test("a declared read needs no lease", async () => {
  const port = guarded({ mayWrite: async (login: string) => login === "maintainer" }, { secrets, lease: lostLease });
  expect(await port.mayWrite("maintainer")).toBe(true);
});
