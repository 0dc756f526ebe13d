// Keeps choices in the browser until the server has confirmed them, and sends them again until it does.
(() => {
  const stage = document.getElementById("stage");
  const skip = document.getElementById("skip");
  const trouble = document.getElementById("trouble");
  const PREFIX = `rating ${location.pathname.slice(-7)} `; // tells links apart without storing one
  const LONGEST_WAIT = 8000;
  const NOTICEABLE = 300;
  let retry, wait, slow;

  const currentForm = () => document.getElementById("rating");

  // A browser may refuse storage. The choices are then still in the form.
  function withStorage(use) {
    try {
      return "preview" in stage.dataset ? null : use(localStorage);
    } catch {
      return null;
    }
  }
  const forget = (screen) => withStorage((storage) => storage.removeItem(PREFIX + screen));
  const drafts = () =>
    withStorage((storage) =>
      Object.keys(storage).filter((key) => key.startsWith(PREFIX)).map((key) => JSON.parse(storage[key])),
    ) ?? [];

  function keep(form) {
    stage.querySelector(".saved")?.setAttribute("hidden", ""); // that was said of the screen before
    const draft = { fields: Object.fromEntries(new FormData(form)), sent: "sent" in form.dataset };
    const { comment } = form.elements; // all a dialogue's screens share it, so it may be changed on another
    if (!draft.sent && comment.value === comment.defaultValue) delete draft.fields.comment;
    withStorage((storage) => storage.setItem(PREFIX + draft.fields.screen, JSON.stringify(draft)));
  }

  function restore(form, { fields, sent }) {
    for (const [name, value] of Object.entries(fields)) {
      if (form.elements[name]) form.elements[name].value = value;
    }
    if (sent) setTimeout(() => form.requestSubmit());
  }

  // Submitted, never confirmed, and its screen has moved on: the lease ran out, or only the reply was lost.
  async function sendLeftOver({ fields }) {
    const request = { method: "POST", body: new URLSearchParams(fields), headers: { "HX-Request": "true" } };
    const reply = await fetch(location.pathname, request).catch(() => null);
    if (reply?.headers.has("Rating-Page")) forget(fields.screen);
    else setTimeout(sendLeftOver, LONGEST_WAIT, { fields });
  }

  function arrive() {
    const form = currentForm();
    if (form) form.noValidate = true; // or htmx would send two events to every radio button; see htmx:confirm
    for (const draft of drafts()) {
      const { screen, replaces } = draft.fields;
      if (screen === form?.elements.screen.value && replaces === form.elements.replaces.value) restore(form, draft);
      else if (draft.sent) sendLeftOver(draft);
      else if (replaces) forget(screen); // a change that was left unsaved would later look saved
    }
    stage.dispatchEvent(new Event("rating:ready"));
  }

  function sendAgain() {
    clearTimeout(retry);
    const form = currentForm();
    if (form && "sent" in form.dataset) form.requestSubmit();
  }

  function failed() {
    const unsent = "sent" in (currentForm()?.dataset ?? {});
    trouble.textContent = unsent
      ? "Not saved yet: the server cannot be reached. Your choices are kept, and will be sent as soon as it is back."
      : "The server cannot be reached. Try again in a moment.";
    wait = Math.min(2 * (wait ?? 250), LONGEST_WAIT);
    clearTimeout(retry);
    retry = setTimeout(sendAgain, wait);
  }

  stage.addEventListener("input", ({ target }) => target.form?.id === "rating" && keep(target.form));
  stage.addEventListener("htmx:confirm", (event) => event.target.reportValidity?.() === false && event.preventDefault());
  stage.addEventListener("htmx:beforeRequest", ({ target }) => {
    if (target.id !== "rating") return;
    target.dataset.sent = "";
    queueMicrotask(() => keep(target)); // once the request is on its way
    slow = setTimeout(() => stage.classList.add("slow"), NOTICEABLE);
  });
  stage.addEventListener("htmx:afterRequest", () => {
    clearTimeout(slow);
    stage.classList.remove("slow");
  });
  stage.addEventListener("htmx:beforeSwap", ({ detail }) => {
    detail.shouldSwap = detail.xhr.getResponseHeader("Rating-Page") !== null;
    if (!detail.shouldSwap) return failed();
    detail.isError = false; // a refusal comes as the same screen, with the choices and the reason
    if (detail.requestConfig.verb === "post") forget(detail.requestConfig.formData.get("screen"));
    if (skip?.contains(detail.requestConfig.elt)) detail.requestConfig.elt.reset();
    skip?.togglePopover?.(false); // after a slow save too, or it would skip a dialogue that was never seen
    clearTimeout(retry);
    wait = undefined;
    trouble.textContent = "";
  });
  stage.addEventListener("rating:swapped", () => {
    const saved = stage.querySelector(".saved") ? "Saved. " : "";
    document.getElementById("announcer").textContent = saved + stage.querySelector("h1").textContent;
    arrive();
  });
  addEventListener("htmx:sendError", failed);
  addEventListener("htmx:timeout", failed);
  addEventListener("online", sendAgain);
  addEventListener("DOMContentLoaded", () => setTimeout(arrive)); // after htmx has taken over the form
})();
