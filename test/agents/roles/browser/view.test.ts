import { expect, test } from "vitest";
import { hostDocuments } from "../../../../src/adapters/web/documents.js";
import { parseApart } from "../../../../src/adapters/web/parse-apart.js";
import type { ModelContext } from "../../../../src/agents/loop/context.js";
import { view } from "../../../../src/agents/tools/view.js";
import { startSandbox, testSandboxes } from "../../../support/sandboxes.js";
import { pdfOf, pngOf } from "./files.js";

const { signal } = new AbortController();

async function viewer(files: Record<string, string | Buffer>) {
  const sandbox = await startSandbox(testSandboxes());
  for (const [path, content] of Object.entries(files)) await sandbox.writeFile(path, Buffer.from(content));
  const context = { documents: hostDocuments(), signal } as ModelContext;
  return (path: string, first_page?: number, last_page?: number) =>
    view.run({ path, first_page, last_page }, sandbox, context);
}

const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");
/** Each is 3 x 2. The last three hold a header and an ending, and no pixels. */
const IMAGES = {
  png: pngOf(3, 2),
  jpeg: hex("ffd8 ffe0 0010 4a46494600 0101 00 0001 0001 0000 ffc0 000b 08 0002 0003 01 011100 ffd9"),
  gif: hex("474946383961 0300 0200 000000 2c 0000 0000 0300 0200 00 02 00 3b"),
  webp: hex("52494646 16000000 57454250 56503858 0a000000 00000000 020000 010000"),
};

test("an image is known by its content, and one that was cut short is called damaged", async () => {
  const entries = Object.entries(IMAGES);
  const see = await viewer(
    Object.fromEntries(
      entries.flatMap(([type, file]) => [
        [`${type}.pdf`, file],
        [`cut.${type}`, file.subarray(0, type === "png" ? 40 : -1)],
      ]),
    ),
  );
  for (const [type, file] of entries) {
    expect(await see(`${type}.pdf`)).toEqual({
      text: `${type}.pdf is 3 x 2 pixels, in ${file.length} bytes.`,
      images: [{ mediaType: `image/${type}`, base64: file.toString("base64") }],
    });
    expect(await see(`cut.${type}`)).toEqual({ text: `Not shown. cut.${type} is a damaged image.` });
  }
});

test("an SVG is its source, and any other file is a message", async () => {
  const svg = '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"><text>Tea</text></svg>';
  const see = await viewer({
    "art/logo.svg": svg,
    "empty.png": "",
    "wide.png": pngOf(8001, 1),
    "heavy.png": Buffer.concat([IMAGES.png, Buffer.alloc(3_000_000)]),
    "huge.pdf": Buffer.alloc(20_000_001),
    "pointer.png": "version https://git-lfs.github.com/spec/v1\n",
    "torn.pdf": pdfOf(["One"]).subarray(0, 60),
  });
  expect(await see("art/logo.svg")).toEqual({ text: svg });
  const reasons = {
    art: "There is no file",
    "missing.png": "There is no file",
    "empty.png": "is not a PNG",
    "wide.png": "8001 x 1 pixels",
    "heavy.png": "3,000,000 bytes",
    "huge.pdf": "larger than the limit",
    "pointer.png": "Git LFS pointer",
    "torn.pdf": "cannot be read as a PDF. Invalid PDF structure",
  };
  for (const [path, reason] of Object.entries(reasons))
    expect(await see(path)).toEqual({ text: expect.stringMatching(`^Not shown\\. .*${reason}`) });
});

test("a PDF is read ten pages at a time, or by range", async () => {
  const see = await viewer({
    "manual.pdf": pdfOf(Array.from({ length: 12 }, (_, at) => (at === 11 ? "" : `Rule ${at + 1}`))),
  });
  expect((await see("manual.pdf")).text).toMatch(/^\[page 1 of 12\]\nRule 1\n\n[\s\S]*\[page 10 of 12\]\nRule 10$/);
  expect((await see("manual.pdf", 11, 99)).text).toBe(
    "[page 11 of 12]\nRule 11\n\n[page 12 of 12]\n[no text; it may be a picture]",
  );
  expect((await see("manual.pdf", 13)).text).toBe("Not shown. manual.pdf has only 12 pages.");
  expect((await see("manual.pdf", 3, 2)).text).toContain("comes before");
});

test("a parser has no variables, no eval and bounded memory, and ends with its run", async () => {
  const run = (parse: string, until = signal) => parseApart({ library: "node:os", parse }, new Uint8Array(), {}, until);
  expect(await run("() => process.env.PATH ?? null")).toEqual({ kind: "parsed", result: null });
  expect(await run("() => eval('1')")).toMatchObject({ reason: expect.stringContaining("disallowed") });
  const stop = new AbortController();
  const endless = run("() => { for (;;); }", stop.signal);
  stop.abort(new Error("Stopped."));
  await expect(endless).rejects.toThrow("Stopped.");
  // Only Linux counts mapped memory against the limit.
  if (process.platform === "linux")
    expect(await run("() => new Uint8Array(2 ** 30).length")).toMatchObject({ kind: "unread" });
});
