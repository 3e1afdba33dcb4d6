// The weekly programme's editor. The fields are the state; the bands and the hidden field are made from them.
import { on } from "./forms.js";

const DAY = 1440;
const minutes = (time) => Number(time.slice(0, 2)) * 60 + Number(time.slice(3));

function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function stepOf(field) {
  const value =
    field.type === "text" ? field.value : field.type === "number" ? field.valueAsNumber : field.value === "true";
  return { ...JSON.parse(field.dataset.set), value };
}

function pointsOf(day) {
  return [...day.querySelectorAll(".point")]
    .map((point) => ({
      day: Number(day.dataset.day),
      at: point.querySelector("[type=time]").value,
      steps: [...point.querySelectorAll("[data-set]")].map(stepOf),
    }))
    .sort((a, b) => a.at.localeCompare(b.at));
}

function copyOf(point) {
  const copy = point.cloneNode(true),
    originals = point.querySelectorAll("select");
  copy.querySelectorAll("select").forEach((select, index) => (select.value = originals[index].value));
  return copy;
}

export function startProgramme(form) {
  const days = [...form.querySelectorAll("[data-day]")],
    warmth = form.dataset.warmth.split(" ").map(Number);
  const pattern = form.querySelector(".point").cloneNode(true);
  let source;

  function band(from, to, { steps }) {
    const { value, unit = "" } = steps.find((step) => typeof step.value === "number") ?? steps[0] ?? { value: false };
    const celsius = unit === "°F" ? (value - 32) / 1.8 : value;
    const tone =
      typeof value === "number"
        ? `warmth-${warmth.filter((step) => celsius >= step).length}`
        : `power-${value ? "on" : "off"}`;
    const label = typeof value === "boolean" ? (value ? "on" : "off") : `${value}${unit}`;
    const place = { x: `${(100 * from) / DAY}%`, width: `${(100 * (to - from)) / DAY}%`, height: 24 };
    return shape(
      "svg",
      { ...place, class: `band ${tone}${to - from < 230 ? " slim" : ""}` },
      shape("rect", { width: "100%", height: 24, rx: 5 }),
      shape("text", { x: 7, y: 16 }, to - from > 75 ? label : ""),
    );
  }

  function draw() {
    const week = days.map(pointsOf);
    form.elements.points.value = JSON.stringify(week.flat());
    let inForce = week.flat().at(-1);
    days.forEach((day, index) => {
      const bands = [];
      let from = 0;
      for (const point of [...week[index], { ...(week[index].at(-1) ?? inForce), at: "24:00" }]) {
        if (inForce) bands.push(band(from, minutes(point.at), inForce));
        if (point.steps) [from, inForce] = [minutes(point.at), point];
      }
      day.querySelector(".track").replaceChildren(...bands);
    });
  }

  on("click", "[data-remove]", (button) => {
    button.closest("[data-day]").querySelector("[data-add]").focus();
    button.closest(".point").remove();
    draw();
  });
  on("click", "[data-add]", (button) => {
    const points = button.closest("[data-day]").querySelector(".points");
    const point = points.appendChild(copyOf(points.lastElementChild ?? pattern)),
      time = point.querySelector("[type=time]");
    time.value = `${String((Number(time.value.slice(0, 2)) + 1) % 24).padStart(2, "0")}:00`;
    time.focus();
    draw();
  });
  on("click", "[data-open=copy-days]", (button) => (source = button.closest("[data-day]")));
  on("submit", "#copy-days form", (chooser) => {
    for (const { value } of chooser.querySelectorAll(":checked")) {
      const copies = [...source.querySelectorAll(".point")].map(copyOf);
      form.querySelector(`[data-day="${value}"] .points`).replaceChildren(...copies);
    }
    draw();
  });
  form.addEventListener("input", draw);
  draw();
}
