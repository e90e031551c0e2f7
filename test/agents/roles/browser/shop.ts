import { create, edit, submitPatch, submitReport } from "../../../support/script.js";

export const SHOP_URL = "http://localhost:8137/";

/** A page whose coupon button throws: the script asks for `#coupon-code`, and the field is `#coupon`. */
export const SHOP = {
  "package.json": JSON.stringify({ name: "shop", type: "module", scripts: { test: "node --test" } }),
  "server.js": `import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

export const server = createServer(async ({ url }, response) => {
  const name = url === "/" ? "/index.html" : url;
  const file = await readFile(new URL("./public" + name, import.meta.url)).catch(() => null);
  response.writeHead(file ? 200 : 404, { "content-type": name.endsWith(".js") ? "text/javascript" : "text/html" });
  response.end(file);
});
if (process.argv[2]) server.listen(process.argv[2], "127.0.0.1");
`,
  "public/index.html": `<!doctype html>
<title>Tea shop</title>
<link rel="icon" href="data:,">
<h1>Basket</h1>
<img src="/teapot.png" alt="A teapot">
<label>Coupon <input id="coupon"></label>
<button>Apply</button>
<p>Total: <output>20</output></p>
<script type="module" src="/basket.js"></script>
`,
  "public/price.js": 'export const price = (coupon) => (coupon === "HALF" ? 10 : 20);\n',
  "public/basket.js": `import { price } from "./price.js";

document.querySelector("button").addEventListener("click", () => {
  document.querySelector("output").value = price(document.querySelector("#coupon-code").value);
});
`,
  "test/price.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { price } from "../public/price.js";

test("a coupon halves the price", () => assert.equal(price("HALF"), 10));
`,
};

export const SHOP_ISSUE = {
  title: "Apply does nothing",
  body: "I type the coupon HALF and press Apply. The total stays 20.",
};

export const START_SHOP = `node server.js 8137 >"$TMPDIR/app.log" 2>&1 &
until (exec 3<>/dev/tcp/127.0.0.1/8137) 2>/dev/null; do sleep 0.1; done`;

const COUPON_TEST = `import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { promisify } from "node:util";
import { server } from "../server.js";

const shopper = \`<iframe src="/" onload="
  const page = this.contentDocument;
  page.querySelector('input').value = 'HALF';
  page.querySelector('button').click();
  document.title = page.querySelector('output').value;
"></iframe>\`;

test("Apply takes the coupon off the total", async (t) => {
  const [app] = server.listeners("request");
  server.removeAllListeners("request").on("request", (request, response) =>
    request.url === "/shopper" ? response.setHeader("content-type", "text/html").end(shopper) : app(request, response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const url = "http://127.0.0.1:" + server.address().port + "/shopper";
  const flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"];
  const { stdout } = await promisify(execFile)("chromium", [...flags, url]);
  assert.equal(/<title>(.*)<.title>/.exec(stdout)[1], "10");
});
`;

export const reproducesShop = [
  create("test/coupon.test.js", COUPON_TEST),
  submitReport({
    title: "Apply throws before it reads the coupon",
    summary: "Pressing Apply throws a TypeError, so the total stays 20.",
    root_cause: "basket.js asks for `#coupon-code`, and the field is `#coupon`.",
    locations: ["public/basket.js"],
    reproduction: { files: ["test/coupon.test.js"], command: "node --test test/coupon.test.js" },
  }),
];

export const fixesShop = [
  edit("public/basket.js", "#coupon-code", "#coupon"),
  submitPatch("Read the field by its id."),
];
