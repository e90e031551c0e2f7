// Follows a run. The server sends the same page again with only the newer events in it, and it is merged into this one.

const POLL_MS = 2000;

/** What the server last sent for each part, which differs from the part itself once the reader opens something in it. */
const sent = new Map([...document.querySelectorAll("[data-replace]")].map((part) => [part.id, part.innerHTML]));

function replace(part, newer) {
  if (sent.get(part.id) === newer.innerHTML) return;
  sent.set(part.id, newer.innerHTML);
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  const folds = new Map([...part.querySelectorAll("details[id]")].map(({ id, open }) => [id, open]));
  part.replaceChildren(...newer.childNodes);
  for (const fold of part.querySelectorAll("details[id]")) fold.open = folds.get(fold.id) ?? fold.open;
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

/** Runs `change`, and leaves what the reader was looking at where it was. */
function keepingPlace(change) {
  const seen = scrollY > 0 ? document.elementFromPoint(innerWidth / 2, innerHeight / 3)?.closest("[id]") : null;
  const top = seen?.getBoundingClientRect().top;
  change();
  const same = seen && document.getElementById(seen.id);
  if (same) scrollBy(0, same.getBoundingClientRect().top - top);
}

async function fetchPage(href) {
  const response = await fetch(location.origin + location.pathname + href);
  return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

async function follow() {
  let next = document.getElementById("next");
  while (next) {
    const offline = document.getElementById("offline");
    if (!("ready" in next.dataset) || !offline.hidden) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    // A hidden tab draws no frames, so it asks for nothing until it is shown.
    await new Promise(requestAnimationFrame);
    const page = await fetchPage(next.getAttribute("href")).catch(() => null);
    offline.hidden = page !== null;
    if (page) keepingPlace(() => merge(page));
    next = document.getElementById("next");
  }
}

follow();
