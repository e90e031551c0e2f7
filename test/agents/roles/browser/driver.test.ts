import { describe, expect, test } from "vitest";
import { browse } from "../../../../src/agents/roles/browser/browse.js";
import { drive, findChromium } from "../../../../src/agents/roles/browser/driver.js";
import { imageIn } from "../../../../src/agents/tools/image-file.js";
import { needs } from "../../../support/needs.js";
import { needsSandbox, startSandbox, testSandboxes } from "../../../support/sandboxes.js";

const FORM = `<title>Form</title>
<label>Name <input onkeydown="if (event.key === 'Enter') said.textContent = 'Hello, ' + this.value"></label>
<select aria-label="Tea" onchange="said.textContent = this.value"><option>Green<option>Black</select>
<button onclick="if (confirm('Sure?')) said.textContent = 'Deleted'">Delete</button>
<button onclick="for (let n = 0; n < 30; n++) console.error('noise', n)">Shout</button>
<a href="other.html" target="_blank">More</a>
<p id="said"></p>`;

describe("in Chromium", () => {
  needs("Chromium", "command -v chromium");
  needsSandbox("bubblewrap");

  test("a model works a form, reads its own mistakes, and gets a new browser when Chromium dies", async () => {
    const sandbox = await startSandbox(testSandboxes("bubblewrap"));
    await sandbox.writeFile("form.html", Buffer.from(FORM));
    await sandbox.writeFile("other.html", Buffer.from("<h1>Other</h1>"));
    const act = async (action: string, target?: string, value?: string) =>
      (await drive(sandbox, { action, target, value })).text;
    const form = `file://${sandbox.root}/form.html`;

    expect(await findChromium(sandbox)).toMatchObject({ kind: "found" });
    expect(await act("open", undefined, form)).toContain('textbox "Name"');
    await act("type", 'role=textbox[name="Name"]', "Zoë '$(x)'");
    expect(await act("press", undefined, "Enter")).toContain("Hello, Zoë '$(x)'");
    expect(await act("select", "select", "Black")).toContain("paragraph: Black");
    expect(await act("click", "text=Delete")).toMatch(/Accepted confirm dialog: Sure\?[\s\S]*paragraph: Deleted/);
    expect(await act("click", "text=Shout")).toMatch(/Console error: noise 19 .*form.html:5\)\n\[… and 10 more\]/);
    expect(await act("look", "#said")).toBe(`Page: ${form}\n\n- paragraph: Deleted`);
    expect(await act("click", "button")).toMatch(/^Failed: .*resolved to 2 elements/);
    expect(await act("evaluate", undefined, "nothing.here")).toMatch(/^Failed: .*nothing is not defined/);
    expect(await act("open", undefined, "chrome://version")).toMatch(/^Failed: Only http:\/\/localhost/);

    await act("resize", undefined, "375x667");
    const { text, images } = await drive(sandbox, { action: "evaluate", value: "innerWidth", screenshot: true });
    expect(text).toContain("Result: 375");
    expect(imageIn(Buffer.from(images?.[0]?.base64 ?? "", "base64"))).toMatchObject({ width: 375, height: 667 });
    expect((await drive(sandbox, { action: "look" })).images).toBeUndefined();
    await act("click", "text=More");
    expect(await act("look", "h1")).toContain('heading "Other"');

    // A profile's lock links to HOST-PID.
    const endChromium = `lock=$(readlink "$TMPDIR"/playwright_chromium*/SingletonLock) && kill -9 "\${lock##*-}" &&
      while [ ! -s "$TMPDIR/fix-me-browser/server.log" ]; do sleep 0.1; done`;
    expect(await sandbox.run(endChromium, { timeoutSeconds: 120 })).toMatchObject({ exitCode: 0 });
    await expect.poll(() => act("open", undefined, form), { timeout: 120_000 }).toContain('textbox "Name"');
  });
});

test("a Chromium that will not start, or an old Node, is named as the cause", async () => {
  const sandbox = await startSandbox(testSandboxes());
  const program = async (name: string, script: string) => {
    await sandbox.writeFile(`${sandbox.home}/${name}`, Buffer.from(`#!/bin/sh\n${script}\n`));
    await sandbox.run(`chmod +x ~/${name}`, { timeoutSeconds: 60 });
  };
  const env = { PATH: `${sandbox.home}:${process.env.PATH}` };
  const run = sandbox.run.bind(sandbox);
  sandbox.run = (command, options) => run(command, { ...options, env });

  await program("chromium", "echo 'libnss3.so: cannot open shared object file' >&2; exit 127");
  expect(await findChromium(sandbox)).toEqual({
    kind: "lacking",
    reason: "its Chromium does not start",
    output: expect.stringContaining("libnss3.so"),
  });
  await program("node", "echo 18");
  expect(await findChromium(sandbox)).toMatchObject({ reason: "it has no Node 20 or later" });
});

test("an action that lacks its argument is sent back before the browser is asked", () => {
  const fault = (input: object) => browse.schema.safeParse(input).error?.issues[0]?.message;
  expect(fault({ action: "click" })).toContain("`target`");
  expect(fault({ action: "open" })).toContain("`value`");
  expect(fault({ action: "type", target: "input", value: "" })).toBeUndefined();
});
