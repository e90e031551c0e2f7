import { expect, onTestFinished, test, vi } from "vitest";
import { freeBytes } from "../../src/adapters/disk-space.js";
import { listen } from "../../src/app/listen.js";
import type { Store } from "../../src/core/ports/store.js";
import { scratchFolder } from "../support/sandboxes.js";

// A test cannot fill a real disk without root.
vi.mock("../../src/adapters/disk-space.js", { spy: true });

test("/healthz is 503 while the data folder's disk is full, though the database still answers", async () => {
  const env = { HOST: "127.0.0.1", PORT: "0", FIX_ME_DATA: scratchFolder() };
  const service = await listen(env, { ping: async () => {} } as Store, () => {});
  onTestFinished(() => service.stop());
  const health = () => fetch(`${service.url}/healthz`);

  vi.mocked(freeBytes).mockResolvedValueOnce(4096);
  const full = await health();
  expect([full.status, await full.text()]).toEqual([503, "The disk of FIX_ME_DATA is full.\n"]);
  expect((await health()).status).toBe(200);
});
