import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fileCache } from "../../src/adapters/store/file-cache.js";
import { locate } from "../../src/locate/locate.js";
import { makeFolder, makeRepository, type TestRepository } from "../support/git.js";

function ranked({ repository, head }: TestRepository, title: string, body = "", commit = head) {
  return locate({ repository, commit, issue: { title, body }, cache: fileCache(makeFolder()), limit: 10 });
}

async function paths(...question: Parameters<typeof ranked>) {
  return (await ranked(...question)).map(({ path }) => path);
}

/** Ties go to the earlier path, so every test expects a later one. */
async function best(...question: Parameters<typeof ranked>) {
  return (await paths(...question))[0];
}

describe("the issue's words", () => {
  test("plain English finds the identifiers that are made of it", async () => {
    const shop = makeRepository({ "a.js": "sendMail(user);", "b.js": "applyDiscount(expiredCoupon);" });
    expect(await best(shop, "Coupons that expire still give discounts")).toBe("b.js");
  });

  test("the title outweighs the body, and a template's boilerplate counts for nothing", async () => {
    const shop = makeRepository({ "a.rb": "invoice", "b.rb": "search duplicates browser version", "c.rb": "refund" });
    const body = "<!-- Search for\r\nduplicates -->\r\n- [x] I searched\r\n### Browser version\r\nOn the invoice";
    const ranking = await ranked(shop, "Refund is late", body);
    expect(ranking.map(({ path }) => path)).toEqual(["c.rb", "a.rb", "b.rb"]);
    expect(ranking[2]?.score).toBe(0);
  });

  test("a file's own name and folder count", async () => {
    const shop = makeRepository({ "src/cart/main.c": "int x;", "src/shipping/main.c": "int y;" });
    expect(await best(shop, "Shipping is too dear")).toBe("src/shipping/main.c");
  });

  test.each([
    ["Russian", "Ошибка: корзина пуста", "# Корзина покупателя"],
    ["Chinese", "清空购物车时崩溃", "# 计算购物车总价"],
    ["Korean", "장바구니가 비었습니다", "# 장바구니 합계"],
    ["French", "La quantité est fausse", "# quantité"],
  ])("an issue in %s finds the file that speaks it", async (_, title, comment) => {
    expect(await best(makeRepository({ "a.py": "pass", "b.py": comment }), title)).toBe("b.py");
  });

  test("a quoted error finds the file that raises it, though values were filled in", async () => {
    const shop = makeRepository({
      "a.py": "# stock left, enough order",
      "b.py": 'raise Error(f"Not enough stock left for order {n}")',
    });
    expect(await best(shop, "Crash", "Error: Not enough stock left for order 1234")).toBe("b.py");
  });
});

describe("a name in the issue leads to its definition, ahead of its uses", () => {
  test.each([
    ["py", "    async def netTotal(self):"],
    ["py", "class netTotal:"],
    ["py", "netTotal: int = 3"],
    ["js", "export default async function netTotal(items) {"],
    ["js", "Cart.prototype.netTotal = function () {"],
    ["js", "  netTotal(items) {"],
    ["ts", "export const netTotal = (items: Item[]): number => 0;"],
    ["ts", "  private async netTotal<T>(items: T[]): Promise<number> {"],
    ["ts", "export interface netTotal {"],
    ["go", "func (c *Cart) netTotal(items []Item) int {"],
    ["go", "type netTotal struct {"],
    ["rs", "    pub(crate) async fn netTotal<T>(&self) -> u32 {"],
    ["rs", "macro_rules! netTotal {"],
    ["rs", "pub const netTotal: u32 = 3;"],
    ["java", "  public static Map<String, Integer> netTotal(List<Item> items) {"],
    ["java", "public final class netTotal {"],
  ])("%s: %s", async (extension, line) => {
    const shop = makeRepository({ [`a.${extension}`]: "  netTotal(1);\r\n", [`b.${extension}`]: `\r\n${line}\r\n` });
    expect(await best(shop, "`netTotal` is off by one")).toBe(`b.${extension}`);
  });
});

describe("paths in the issue", () => {
  const twins = (extension: string) =>
    makeRepository({ [`shop/pay/bank.${extension}`]: "", [`shop/pay/card.${extension}`]: "" });

  test.each([
    [
      "py",
      'File "/venv/site-packages/shop/pay/bank.py", line 3, in f\n  File "C:\\env\\shop\\pay\\card.py", line 9, in g',
    ],
    ["py", "shop/pay/bank.py:3: in f\nshop/pay/card.py:9: in g"],
    ["js", "Error\n    at f (/app/shop/pay/card.js:9:1)\n    at file:///app/shop/pay/bank.js:3:1"],
    ["go", "panic\n\t/go/pkg/mod/shop@v1.2.0/pay/card.go:9 +0x1d\n\t/go/pkg/mod/shop@v1.2.0/pay/bank.go:3 +0x2a"],
    ["rs", "   0: f\n             at ./shop/pay/card.rs:9:5\n   1: g\n             at ./shop/pay/bank.rs:3:5"],
    ["java", "Exception\n\tat shop.pay.card.f(card.java:9)\n\tat shop.pay.bank.g(bank.java:3)"],
  ])("a %s traceback puts its innermost frame first", async (extension, traceback) => {
    expect(await best(twins(extension), "Crash", traceback)).toBe(`shop/pay/card.${extension}`);
  });

  test("a frame in another package's file of the same name is not taken for ours", async () => {
    const shop = makeRepository({ "codec/decoder.py": "", "shop/cart.py": "" });
    const traceback = 'File "/app/shop/cart.py", line 1\nFile "/usr/lib/python3/json/decoder.py", line 2';
    expect(await best(shop, "Crash", traceback)).toBe("shop/cart.py");
  });

  test.each(["https://example.com/o/r/blob/main/b/a/tax.py#L3-L9", "See b/a/tax.py.", "import b.a.tax.rate"])(
    "%s picks one of two files that share every word",
    async (body) => {
      const shop = makeRepository({ "a/b/tax.py": "", "b/a/tax.py": "" });
      expect(await best(shop, "Crash", body)).toBe("b/a/tax.py");
    },
  );
});

describe("files that are not sources", () => {
  test("tests, docs, examples, vendored and generated files come after a source that says the same", async () => {
    const text = "rounding(price)\n";
    const others = ["a.test.js", "docs/a.md", "examples/a.js", "vendor/a.js", "a-1.2.3.js"];
    const source = "z/src/main/java/com/example/Z.java";
    const shop = makeRepository({
      ...Object.fromEntries(others.map((path) => [path, text])),
      "a.go": `// Code generated by a tool. DO NOT EDIT.\n${text}`,
      [source]: `// padding padding padding padding padding padding padding padding\n${text}`,
    });
    const ranking = await paths(shop, "Rounding of prices");
    expect(ranking[0]).toBe(source);
    expect(ranking).toHaveLength(7);
  });

  test("a typo in the docs leads to the docs", async () => {
    const shop = makeRepository({ "docs/install.md": "Instal the pakage", "src/setup.js": "install();" });
    expect(await best(shop, "Typo in install.md", "It says pakage")).toBe("docs/install.md");
  });

  test.each([
    ["js", "test/z.test.js", 'import { f } from "../src/z.js";'],
    ["py", "tests/test_z.py", "from src.z import f"],
    ["go", "src/z_test.go", "package src"],
  ])("a matching %s test vouches for what it tests", async (extension, path, line) => {
    const shop = makeRepository({ [`src/a.${extension}`]: "", [`src/z.${extension}`]: "", [path]: `${line}\nrefund` });
    const sources = (await paths(shop, "Refunds vanish")).filter((each) => each !== path);
    expect(sources[0]).toBe(`src/z.${extension}`);
  });

  test("binary, huge and minified files and links are passed over", async () => {
    const shop = makeRepository({
      "image.png": "refund\0",
      "huge.js": "refund();\n".repeat(110_000),
      "bundle.js": "refund();".repeat(1000),
      "latin1.js": Buffer.from("// caf\xe9 refund", "latin1"),
    });
    symlinkSync("refund", join(shop.dir, "link.js"));
    shop.commit({});
    expect(await paths(shop, "refund")).toEqual(["latin1.js"]);
  });
});

test("the issue's words count for more where they stand close together", async () => {
  const gap = "\n".repeat(40);
  const shop = makeRepository({
    "a.py": `refund${gap}voucher${gap}expired`,
    "b.py": `refund voucher expired${gap}${gap}`,
  });
  expect(await best(shop, "Refund of an expired voucher")).toBe("b.py");
});

test("what the best match imports comes before the files that nothing points to", async () => {
  const shop = makeRepository({
    "lib/a.js": "1",
    "lib/b.js": 'const z = require("./z.js"); // refund',
    "lib/z.js": "1",
  });
  expect(await paths(shop, "Refund")).toEqual(["lib/b.js", "lib/z.js", "lib/a.js"]);
});

test("an earlier commit that resembles the issue points to its sources, and a later one does not", async () => {
  const shop = makeRepository({ "a.py": "1", "b.py": "1", "c.py": "1" });
  const base = shop.commit({ "b.py": "2", CHANGES: "2" }, "Handle leap years");
  shop.commit({ "c.py": "2" }, "Fix birthdays in leap years");
  const ranking = await ranked(shop, "Birthdays in leap years", "", base);
  expect(ranking.filter(({ score }) => score > 0).map(({ path }) => path)).toEqual(["b.py"]);
});

describe("odd input", () => {
  test("an empty issue gets the files that were fixed most", async () => {
    const shop = makeRepository({ "README.md": "", "a.py": "1", "b.py": "1" });
    shop.commit({ "b.py": "2" }, "Fix a crash");
    expect(await paths(shop, "")).toEqual(["b.py", "a.py", "README.md"]);
  });

  test("an empty repository has no files, and one without code is still ranked", async () => {
    expect(await paths(makeRepository({}), "Crash")).toEqual([]);
    expect(await best(makeRepository({ "a.md": "tea", "b.md": "coffee" }), "More coffee")).toBe("b.md");
  });

  test.each(["with space.py", "новый.py", 'quo"te\n.py', "-rf", "__proto__", "[id].tsx"])(
    "a file named %j comes back under its name",
    async (path) => {
      expect(await best(makeRepository({ "!.py": "other", [path]: "refund" }), "refund")).toBe(path);
    },
  );

  test("the traceback at the end of an enormous log still counts", async () => {
    const shop = makeRepository({ "a.py": "", "b.py": "" });
    expect(await best(shop, "Crash", `${"log line\n".repeat(1e6)}File "b.py", line 1`)).toBe("b.py");
  });

  test("long runs of one character stall neither the issue's patterns nor the files'", async () => {
    const runs = [
      " ",
      "a",
      "aA",
      "_",
      "(",
      "`",
      '"',
      "a.",
      "../",
      "<!--\n",
      "public ",
      "at ",
      "#",
      "*",
      "y",
      "generated ",
    ];
    const files = runs.map((run, index) => [`${index}.js`, `${run.repeat(50_000)}${"\n".repeat(2000)}`]);
    const shop = makeRepository(Object.fromEntries(files));
    const question = { repository: shop.repository, commit: shop.head, cache: fileCache(makeFolder()), limit: 3 };
    for (const run of runs) {
      const text = run.repeat(100_000);
      expect(await locate({ ...question, issue: { title: text, body: text } })).toHaveLength(3);
    }
  });

  test("any text gives finite scores, best first", async () => {
    const shop = makeRepository({ "a.py": "def a(): pass", "empty.py": "", "tests/test_a.py": "import a" });
    const question = { repository: shop.repository, commit: shop.head, cache: fileCache(makeFolder()), limit: 2 };
    const text = fc.oneof(fc.string(), fc.string({ unit: "binary" }), fc.constantFrom("a.py", "constructor", "pass"));
    await fc.assert(
      fc.asyncProperty(text, text, async (title, body) => {
        const scores = (await locate({ ...question, issue: { title, body } })).map(({ score }) => score);
        expect(scores.filter(Number.isFinite).toSorted((a, b) => b - a)).toEqual([scores[0], scores[1]]);
      }),
      { seed: 1, numRuns: 30 },
    );
  });
});
