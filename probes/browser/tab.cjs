// The page that a model drives: its actions, and the account of it that follows each.
const { setTimeout: sleep } = require("node:timers/promises");
const { inspect, stripVTControlCharacters } = require("node:util");

const LOCAL = /^(file:\/\/|https?:\/\/(([\w-]+\.)*localhost|127\.0\.0\.1|\[::1\])(:\d+)?([/?#]|$))/i;
const MOST_EVENTS = 20;
const QUIET_MS = 300;
const LONGEST_WAIT_MS = 3000;

const ACTIONS = {
  async open(page, { value }) {
    if (!LOCAL.test(value)) throw new Error("Only http://localhost:PORT/… and file:///… can be opened.");
    await page.goto(value);
  },
  click: (page, { target }) => page.locator(target).click(),
  hover: (page, { target }) => page.locator(target).hover(),
  type: (page, { target, value }) => page.locator(target).fill(value),
  select: (page, { target, value }) => page.locator(target).selectOption(value),
  press: (page, { target, value }) => (target ? page.locator(target) : page.keyboard).press(value),
  evaluate: (page, { value }) => page.evaluate(value),
  async resize(page, { value }) {
    const [, width, height] = (/^(\d+) ?x ?(\d+)$/.exec(value) ?? []).map(Number);
    if (!(Math.max(width, height) <= 2000)) throw new Error("Give a size such as 375x667, of 2000 a side at most.");
    await page.setViewportSize({ width, height });
  },
  back: (page) => page.goBack(),
  look: async (page, { target }) => target && page.locator(target).waitFor(),
};

function brief(text, limit) {
  const plain = stripVTControlCharacters(text).trim();
  return plain.length > limit ? `${plain.slice(0, limit).toWellFormed()}\n[… cut]` : plain;
}

exports.Tab = class Tab {
  #context;
  #events = [];
  #unlisted = 0;
  #requests = new Set();
  #lastActivity = 0;

  constructor(context) {
    this.#context = context;
    context.setDefaultTimeout(15_000);
    context.setDefaultNavigationTimeout(30_000);
    context.on("weberror", (thrown) => this.#note(`Uncaught ${thrown.error().stack || thrown.error().message}`));
    context.on("console", (message) => {
      const { url, lineNumber } = message.location();
      // Chromium logs each failed request too, without its address.
      if (/^(error|warning|assert)$/.test(message.type()) && !message.text().startsWith("Failed to load resource"))
        this.#note(`Console ${message.type()}: ${message.text()}${url ? ` (${url}:${lineNumber + 1})` : ""}`);
    });
    context.on("dialog", (dialog) => {
      this.#note(`Accepted ${dialog.type()} dialog: ${dialog.message()}`);
      dialog.accept().catch(() => {}); // Its page may have closed.
    });
    const failed = (request, why) => this.#note(`Failed request: ${request.method()} ${request.url()} (${why})`);
    context.on("requestfailed", (request) => failed(request, request.failure().errorText));
    context.on("response", (response) => response.status() >= 400 && failed(response.request(), response.status()));
    for (const event of ["request", "requestfinished", "requestfailed"]) {
      context.on(event, (request) => {
        this.#requests[event === "request" ? "add" : "delete"](request);
        this.#lastActivity = Date.now();
      });
    }
  }

  async act(request) {
    const lines = [];
    const failure = (error) => lines.push(`Failed: ${brief(error.message, 1500)}`);
    const result = await ACTIONS[request.action](await this.#page(), request).catch((error) => void failure(error));
    const isFailed = lines.length > 0;
    if (request.action === "evaluate" && !isFailed) lines.push(`Result: ${brief(inspect(result, { depth: 4 }), 4000)}`);
    await this.#settle();

    const page = await this.#page();
    const shown = request.action === "look" && request.target && !isFailed ? page.locator(request.target) : page;
    // An element may vanish, but a page that never answers has hung, and is left to the server's deadline.
    const timeout = shown === page ? 0 : undefined;
    const tree = await shown.ariaSnapshot({ timeout }).catch((error) => void failure(error));
    if (request.screenshot) await shown.screenshot({ path: "screenshot.jpg", timeout }).catch(failure);
    lines.push(`Page: ${brief(page.url(), 300)}`, ...this.#events.splice(0));
    if (this.#unlisted > 0) lines.push(`[… and ${this.#unlisted} more]`);
    this.#unlisted = 0;
    return [...lines, "", brief(tree || "[nothing is shown]", 10_000)].join("\n");
  }

  #note(event) {
    if (this.#events.length < MOST_EVENTS) this.#events.push(brief(event, 600));
    else this.#unlisted++;
  }

  async #page() {
    return this.#context.pages().at(-1) ?? this.#context.newPage();
  }

  /** What an action sets off may show only once its requests are answered. Some never are, such as event streams. */
  async #settle() {
    const deadline = Date.now() + LONGEST_WAIT_MS;
    do await sleep(QUIET_MS);
    while (Date.now() < deadline && (this.#requests.size > 0 || Date.now() - this.#lastActivity < QUIET_MS));
    this.#requests.clear();
  }
};
