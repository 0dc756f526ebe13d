// The design is long to type, so the browser asks before it is left unsaved.
const form = document.querySelector("[data-unsaved]");
form.addEventListener("input", () => (form.dataset.unsaved = "yes"));
form.addEventListener("submit", () => (form.dataset.unsaved = ""));
addEventListener("beforeunload", (event) => form.dataset.unsaved && event.preventDefault());
