import { expect, test } from "vitest";
import { othersMarkdown, ownMarkdown } from "../../../src/app/web/markdown.js";
import { folded, paragraphs, table } from "../../../src/core/markdown/layout.js";
import { prose, verbatim } from "../../../src/core/markdown/safe.js";
import { region } from "../../../src/jobs/publish/regions.js";

const own = (...parts: string[]) => String(ownMarkdown(paragraphs(...parts))).replaceAll("\n", "");

test("Fix-Me's folds, small print and tables are shown, and its markers and escapes are not", () => {
  expect(own(region("proof", folded("For <code>git apply</code>", "<sub>Small</sub>")))).toBe(
    "<details><summary>For <code>git apply</code></summary><p><sub>Small</sub></p></details>",
  );
  expect(own(table([">Cost"], [["a<br>b"]]))).toContain('<td class="number">a<br>b</td>');
  expect(own(prose("@ann fixes #1 in <sub>", 99))).toBe("<p>@ann fixes #1 in &lt;sub&gt;</p>");
  expect(own(verbatim("<!-- fix-me:proof -->\n\n</details>"))).toContain("&lt;!-- fix-me:proof --&gt;&lt;/details&gt;");
});

test("no fold reaches into the page around it", () => {
  expect(own("</details>", "<details><summary><b>A</summary>")).toBe(
    "<p>&lt;/details&gt;</p><details><summary>&lt;b&gt;A</summary></details>",
  );
});

test("others' HTML is text, their images are links, and what is past the parser's limits is whole", () => {
  expect(String(othersMarkdown(`${folded("A", "<sub>")}\n\n![b](https://example.com/b.png)`))).not.toMatch(
    /<(det|sub|img)/,
  );
  expect(String(othersMarkdown(`${">".repeat(200)} <deep>`))).toContain("&lt;deep&gt;");
});
