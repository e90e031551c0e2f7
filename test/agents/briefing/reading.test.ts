import { expect, test } from "vitest";
import { rulesOf } from "../../../src/agents/briefing/guidance.js";
import { linksIn } from "../../../src/agents/briefing/links.js";
import { threadWithin } from "../../../src/agents/briefing/thread.js";

const said = (author: string, body: string) => ({ author, body, trusted: author === "lead" });

test("a thread that fits is shown whole, with each author's standing", () => {
  const { comments, leftOut } = threadWithin(
    [said("lead", "Throw."), said("ann", "OK"), said("bob", "+1")],
    "ann",
    1000,
  );
  expect(comments.map(({ from }) => from)).toEqual(["a maintainer", "its author, untrusted", "the public, untrusted"]);
  expect(leftOut).toBe(0);
});

test("in one that does not, maintainers, the author and code outlast chatter, in their order", () => {
  const wanted = [said("bob", "`total([])`"), said("lead", "Throw."), said("ann", "OK")];
  const chatter = Array.from({ length: 500 }, (_, index) =>
    said(`fan-${index}`, index % 2 ? "+1" : "Me too! ".repeat(40)),
  );
  const { comments, leftOut } = threadWithin([...wanted, ...chatter], "ann", 1000);
  expect(comments.map(({ author }) => author)).toEqual(["bob", "lead", "ann", "fan-498"]);
  expect(leftOut).toBe(499);
});

const HOME = { fullName: "acme/cart", url: "https://github.com/acme/cart" };

test.each([
  ["Same crash as #1, GH-2 and Acme/Cart#3.", [1, 2, 3]],
  ["[That](https://github.com/acme/cart/pull/4/files) or https://github.com/acme/cart/issues/5#issuecomment-9", [4, 5]],
  ["acme/secrets#1 https://github.com/acme/secrets/issues/2 https://github.com/acme/cart-2/issues/3", []],
  ["https://example.com/acme/cart/issues/1 https://example.com/#2 &#38; #3f3", []],
  ["`#1`\n```\n#2 0x7f in main\n```", []],
])("%j links to %j", (text, numbers) => {
  expect(linksIn(text, HOME).numbers).toEqual(numbers);
});

test("a permalink names its lines", () => {
  const text = `${HOME.url}/blob/abc1234/src/caf%C3%A9.js?plain=1#L3C2-L9C4 ${HOME.url}/blob/main/100%.js#L2`;
  expect(linksIn(text, HOME).permalinks).toEqual([
    { revision: "abc1234", path: "src/café.js", first: 3, last: 9 },
    { revision: "main", path: "100%.js", first: 2, last: 2 },
  ]);
});

test.each([(title) => `## ${title}`, (title) => `${title}\n------`])(
  "of a long CONTRIBUTING, what it asks of a change is kept",
  (heading: (title: string) => string) => {
    const filler = (title: string) => `${heading(title)}\n\n${"Be kind to each other. ".repeat(100)}\n`;
    const rules = `${heading("Patches")}\n\nAdd a line to the changelog, and keep to one commit.\n`;
    const kept = rulesOf([filler("Conduct"), rules, filler("Support")].join("\n"), 1000);
    expect(kept).toBe(`${rules}\n[Its other sections are left out.]`);
  },
);
