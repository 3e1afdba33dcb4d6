import { debounced, fieldsOf, on, send, toast } from "./forms.js";
import { goLive, refresh } from "./live.js";
import { startPreview } from "./preview.js";
import { startProgramme } from "./programme.js";
import { setClock, showTimes } from "./times.js";

on("submit", "form[method=post]", (form, event) => {
  event.preventDefault();
  send(form, fieldsOf(form, event.submitter));
});

on("keydown", "[data-enter]", (field, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  field.form.requestSubmit();
});

// Enter in "until" could only mean pause, but on a tick box it must not press the first button.
on("keydown", "[data-bulk] [type=checkbox]", (_, event) => event.key === "Enter" && event.preventDefault());

on("click", "[data-open]", (button) => {
  const dialog = document.getElementById(button.dataset.open);
  dialog.querySelector("form").reset();
  dialog.querySelector("[data-error]")?.toggleAttribute("hidden", true);
  dialog.showModal();
});

on("click", "[data-close]", (button) => button.closest("dialog").close());

on("click", "[data-copy]", async (button) => {
  // The clipboard object is missing on plain HTTP, which is usual at home.
  getSelection().selectAllChildren(button);
  if (navigator.clipboard) await navigator.clipboard.writeText(button.dataset.copy);
  else document.execCommand("copy");
  getSelection().removeAllRanges();
  toast(`Copied ${button.dataset.copy}.`);
});

on("click", "[data-step]", (button) => {
  const field = button.parentElement.querySelector("input");
  field.value = Number((Number(field.value) + Number(button.dataset.step)).toFixed(6));
});

on("click", "[data-say]", (button) => {
  const form = document.getElementById("say"),
    fields = fieldsOf(form);
  fields.set("text", button.textContent);
  send(form, fields);
});

on("change", "[data-all]", (all) =>
  all.form.querySelectorAll("[name=tasks]").forEach((box) => (box.checked = all.checked)),
);

on(
  "input",
  "[data-filter]",
  debounced((form) => {
    history.replaceState(null, "", `?${fieldsOf(form)}`);
    refresh();
  }),
);

on("keydown", "[data-find]", (_, event) => event.key === "Enter" && event.preventDefault());

on(
  "input",
  "[data-find]",
  debounced(async (field) => {
    const words = field.value,
      response = await fetch(`${field.dataset.find}?${new URLSearchParams({ q: words })}`);
    const found = new DOMParser().parseFromString(await response.text(), "text/html").body;
    if (!response.ok || words !== field.value) return;
    const chips = field.nextElementSibling,
      chosen = [...chips.querySelectorAll(":checked")];
    const isNew = (chip) => !chosen.some((box) => box.value === chip.querySelector("input")?.value);
    chips.replaceChildren(...chosen.map((box) => box.parentElement), ...[...found.children].filter(isNew));
  }),
);

function followLink() {
  const form = document.getElementById("sign-in"),
    code = location.hash.slice(1);
  if (!form || !code) return;
  history.replaceState(null, "", location.pathname);
  send(form, new URLSearchParams({ code }));
}

setClock(document);
showTimes(document);
setInterval(showTimes, 10000, document);
toast(sessionStorage.notice);
sessionStorage.removeItem("notice");
followLink();
addEventListener("hashchange", followLink);
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.querySelectorAll("[data-preview]").forEach(startPreview);
document.querySelectorAll("#programme").forEach(startProgramme);
goLive();
