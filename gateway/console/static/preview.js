// Shows what the gateway understands of a task while it is being written.
import { debounced, fieldsOf, on, post } from "./forms.js";
import { showTimes } from "./times.js";

export function startPreview(form) {
  const place = document.getElementById("preview");
  let latest = 0;

  async function preview(useModel = false) {
    const turn = ++latest,
      fields = fieldsOf(form);
    if (useModel) fields.set("use_model", "yes");
    try {
      const response = await post(form.dataset.preview, fields),
        text = await response.text();
      if (turn !== latest) return;
      if (!response.ok) return place.replaceChildren(JSON.parse(text).detail);
      place.replaceChildren(...new DOMParser().parseFromString(text, "text/html").body.childNodes);
      showTimes(place);
    } catch {
      place.replaceChildren("The gateway did not answer, so there is no preview.");
    }
  }

  function showTrigger() {
    for (const part of form.querySelectorAll("[data-trigger]"))
      part.hidden = part.dataset.trigger !== form.elements.trigger.value;
  }

  const previewSoon = debounced(preview);
  form.addEventListener("input", () => {
    // A model's plan for the earlier words must not be saved for these.
    latest++;
    form.elements.confirm?.remove();
    form.querySelector("[data-error]").hidden = true;
    showTrigger();
    previewSoon();
  });
  on("click", "[data-example]", (button) => {
    form.elements.text.value = button.textContent;
    form.elements.text.focus();
    preview();
  });
  on("click", "[data-compile]", (button) => {
    Object.assign(button, { disabled: true, textContent: "Asking the model…" });
    preview(true);
  });
  showTrigger();
  preview();
}
