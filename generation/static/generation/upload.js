// Refuses a file past the limit before it is sent, and shows that a slow upload is under way.
for (const form of document.querySelectorAll("form[data-limit]")) {
  const input = form.querySelector("input[type=file]");
  const sending = form.querySelector("[data-sending]");
  input.addEventListener("change", () => {
    const tooLarge = input.files[0]?.size > form.dataset.limit * 1e6;
    input.setCustomValidity(tooLarge ? `This file holds more than ${form.dataset.limit} MB, the limit.` : "");
    input.reportValidity();
  });
  form.addEventListener("submit", () => (sending.hidden = false));
  window.addEventListener("pageshow", () => (sending.hidden = true));
}
