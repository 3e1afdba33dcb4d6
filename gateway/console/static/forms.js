// Every change is a form sent by script, so a refusal shows beside what was typed and nothing is lost.
import { refresh } from "./live.js";

const keys = new WeakMap();

export function toast(text, failed = false) {
  if (!text) return;
  const notice = document.createElement("p");
  notice.textContent = text;
  notice.className = failed ? "bad" : "";
  notice.addEventListener("click", () => notice.remove());
  document.getElementById("toasts").replaceChildren(notice);
  setTimeout(() => notice.remove(), 4000 + 60 * text.length);
}

export function post(address, fields) {
  return fetch(address, { method: "POST", body: fields, headers: { "X-Form-Key": document.body.dataset.formKey } });
}

export const fieldsOf = (form, submitter) => new URLSearchParams(new FormData(form, submitter));

// Sending the same form again after a lost answer must not do it twice.
function keyFor(form, fields) {
  if (keys.get(form)?.sent !== String(fields)) {
    keys.set(form, {
      sent: String(fields),
      key: `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`,
    });
  }
  return keys.get(form).key;
}

export async function send(form, fields) {
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const place = form.querySelector("[data-error]");
  const fail = (text) => (place ? Object.assign(place, { textContent: text, hidden: false }) : toast(text, true));
  if ("keyed" in form.dataset) fields.set("key", keyFor(form, fields));
  form.ariaBusy = "true";
  let response, answer;
  try {
    response = await post(form.getAttribute("action"), fields);
    answer = await response.json();
  } catch {
    return fail("The gateway did not answer, so this may or may not have been done. Check, then try again.");
  } finally {
    if (!answer?.go) form.ariaBusy = null;
  }
  if (!response.ok) {
    fail(answer.detail);
    return refresh();
  }
  if (answer.go) {
    sessionStorage.notice = answer.notice;
    return location.assign(answer.go);
  }
  keys.delete(form);
  if (place) place.hidden = true;
  form.querySelectorAll("[data-clear]").forEach((field) => (field.value = ""));
  form.closest("dialog")?.close();
  if ("reset" in form.dataset) form.reset();
  toast(answer.notice);
  await refresh();
}

export function debounced(work, milliseconds = 180) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds, ...values);
  };
}

export function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handler(target, event);
  });
}
