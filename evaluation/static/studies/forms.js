// The design is long to type, so the browser asks before it is left unsaved.
for (const form of document.querySelectorAll("[data-unsaved]")) {
  form.addEventListener("input", () => (form.dataset.unsaved = "yes"));
  form.addEventListener("submit", () => (form.dataset.unsaved = ""));
  addEventListener("beforeunload", (event) => form.dataset.unsaved && event.preventDefault());
}

// On a large study these take seconds, so the button says that they have begun.
for (const form of document.querySelectorAll("[data-busy]")) {
  form.addEventListener("submit", ({ submitter }) => {
    const label = submitter.textContent;
    const bar = Object.assign(document.createElement("progress"), { ariaLabel: form.dataset.busy, className: "apart" });
    submitter.textContent = form.dataset.busy;
    form.append(bar);
    addEventListener("pageshow", () => ((submitter.textContent = label), bar.remove()), { once: true });
  });
}
