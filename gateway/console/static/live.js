// An event only says that the page is stale. It is then fetched again, at a bounded pace, and patched in place.
import { setClock, showTimes } from "./times.js";

const PAUSE = 400,
  BUSY_PAUSE = 3000,
  POLL = 15000;
const main = document.querySelector("main");
const lost = document.getElementById("link-lost");
let stream,
  stale,
  refreshing,
  asked = 0,
  pause = PAUSE;

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || ""}`;

// What the reader has opened, ticked, typed or focused survives, because those elements stay.
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("dialog[open], [aria-busy=true]")) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(keyOf(child))?.shift(), child]);
  for (const unused of [...spare.values()].flat()) unused.remove();
  // Text moves around the elements, since moving an element would take its focus away.
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    while (kept?.nodeType === Node.ELEMENT_NODE && next !== kept && next?.nodeType === Node.TEXT_NODE) {
      const passed = next;
      next = next.nextSibling;
      passed.remove();
    }
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) patch(kept, child);
  }
}

// A form that is being sent ends with its own refresh, or leads away from a page that may no longer exist.
const sending = () => document.querySelector("form[aria-busy=true]");

export async function refresh() {
  if (sending()) return;
  const turn = ++asked,
    address = location.href;
  try {
    const response = await fetch(address, { headers: { Accept: "text/html" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== asked || sending()) return;
    if (response.redirected || response.status === 404) return location.reload();
    lost.hidden = response.status < 500;
    setClock(page);
    showTimes(page);
    for (const region of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(region.id);
      const atEnd = region.scrollHeight - region.scrollTop - region.clientHeight < 60;
      if (fresh) patch(region, fresh);
      if (atEnd && "follow" in region.dataset) region.scrollTop = region.scrollHeight;
    }
  } catch {
    lost.hidden = false;
  }
}

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

// One fetch at a time, and a gateway that answers slowly is asked less often.
async function refreshSoon() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    const started = performance.now();
    stale = false;
    await refresh();
    await sleep(Math.max(pause, Math.min(BUSY_PAUSE, 4 * (performance.now() - started))));
    if (!stale) pause = PAUSE;
  }
  refreshing = false;
}

function concerns(kind, data) {
  const about = main.dataset.about;
  if (!about || kind === "approval") return true;
  return [data.id, data.task_id, ...(data.actions ?? []).map((action) => action.device)].includes(about);
}

// A hidden tab gives up its stream, since a browser allows only six connections to one address.
function listen() {
  stream?.close();
  if (document.hidden) return;
  const own = (stream = new EventSource(main.dataset.events));
  own.addEventListener("ready", refreshSoon);
  own.addEventListener("resync", () => {
    pause = BUSY_PAUSE;
    refreshSoon();
  });
  for (const kind of ["task", "run", "device", "message", "approval"]) {
    own.addEventListener(kind, (event) => {
      if (kind === "device" && !main.dataset.about) pause = Math.max(pause, BUSY_PAUSE / 2);
      if (concerns(kind, JSON.parse(event.data))) refreshSoon();
    });
  }
  own.addEventListener("error", () => {
    refreshSoon();
    if (own.readyState === EventSource.CLOSED) setTimeout(() => stream === own && listen(), POLL);
  });
}

export function goLive() {
  if (!main.dataset.events) return;
  listen();
  document.addEventListener("visibilitychange", listen);
  addEventListener("pagehide", () => stream?.close());
  if (document.querySelector("[data-poll]")) setInterval(() => document.hidden || refreshSoon(), POLL);
  for (const region of document.querySelectorAll("[data-follow]")) region.scrollTop = region.scrollHeight;
}
