// Ages by the gateway's clock, and the viewer's own time beside a task's when the two differ.
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
let skew = 0;

export function setClock(page) {
  skew = Number(page.body.dataset.now) - Date.now();
}

function age(instant) {
  const seconds = (instant - Date.now() - skew) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  if (unit) return relative.format(Math.round(seconds / size), unit);
  return seconds > 1 ? "within a minute" : "just now";
}

function addViewersTime(element) {
  const at = new Date(element.dateTime);
  const wall = new Date(element.dateTime.replace(/[+-][\d:]+$/, ""));
  if (at.getTime() === wall.getTime()) return;
  const weekday = at.getDate() === wall.getDate() ? undefined : "short";
  const own = document.createElement("span");
  own.className = "viewer";
  own.textContent = `(${at.toLocaleString("en-GB", { weekday, hour: "2-digit", minute: "2-digit" })} your time)`;
  element.append(" ", own);
}

export function showTimes(root) {
  for (const element of root.querySelectorAll("time[data-relative]")) {
    const text = age(Date.parse(element.dateTime));
    if (element.textContent !== text) element.textContent = text;
  }
  root.querySelectorAll("time[data-zoned]:not(:has(.viewer))").forEach(addViewersTime);
}
