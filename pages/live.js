// Follows a run. The server sends the same page again with only the newer events in it, and it is merged into this one.

const POLL_MS = 2000;
const PATIENCE_MS = 30_000;

/** What the server last sent for each part, which differs from the part itself once the reader opens something in it. */
const sent = new Map([...document.querySelectorAll("[data-replace]")].map((part) => [part.id, part.innerHTML]));
/** Whether each fold was open. It is kept for one that goes, since a later patch may bring its file back. */
const folds = new Map();

/** A fold within Markdown has no id, and goes by its label. */
const nameOf = (fold) => fold.id || `${fold.parentElement.closest("[id]").id} ${fold.firstElementChild.textContent}`;

function replace(part, newer) {
  if (sent.get(part.id) === newer.innerHTML) return;
  sent.set(part.id, newer.innerHTML);
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  for (const fold of part.querySelectorAll("details")) folds.set(nameOf(fold), fold.open);
  part.replaceChildren(...newer.childNodes);
  for (const fold of part.querySelectorAll("details")) fold.open = folds.get(nameOf(fold)) ?? fold.open;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function merge(page) {
  for (const list of page.querySelectorAll("[data-append]")) {
    const added = [...list.children].filter(({ id }) => !document.getElementById(id));
    document.getElementById(list.id).append(...added);
  }
  for (const newer of page.querySelectorAll("[data-replace]")) replace(document.getElementById(newer.id), newer);
  document.title = page.title;
}

/** Runs `change`, and leaves what the reader was looking at where it was. If that goes, what was around it stays put. */
function keepingPlace(change) {
  const seen = [...document.querySelectorAll("main [id]:not([role=alert])")]
    .filter((element) => scrollY > 0 && element.checkVisibility())
    .map((element) => ({ id: element.id, box: element.getBoundingClientRect() }))
    .filter(({ box }) => box.height > 0 && box.bottom > 0 && box.top <= innerHeight / 2);
  change();
  const kept = seen.findLast(({ id }) => document.getElementById(id));
  if (kept) scrollBy(0, document.getElementById(kept.id).getBoundingClientRect().top - kept.box.top);
}

/** The newer page, or else the id of the notice that says why there is none. */
async function fetchPage(href) {
  const response = await fetch(location.origin + location.pathname + href, {
    headers: { "x-fix-me-live": "1" },
    // Only a proxy in front of the service redirects, and it does so to its own sign-in.
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) return { trouble: "signed-out" };
  if (response.status === 404) return { trouble: "gone" };
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return page.getElementById("more") ? { page } : { trouble: "offline" };
}

async function follow() {
  let isTroubled = false;
  for (let next = document.getElementById("next"); next; next = document.getElementById("next")) {
    if (!("ready" in next.dataset) || isTroubled) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    // A hidden tab draws no frames, so it asks for nothing until it is shown.
    await new Promise(requestAnimationFrame);
    const { page, trouble } = await fetchPage(next.getAttribute("href")).catch(() => ({ trouble: "offline" }));
    for (const notice of document.querySelectorAll("[role=alert]")) notice.hidden = notice.id !== trouble;
    isTroubled = !page;
    if (page) keepingPlace(() => merge(page));
  }
}

follow();
