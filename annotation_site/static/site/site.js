// <button data-copy="text"> copies its text.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const label = (button.dataset.label ??= button.textContent);
  await copy(button.dataset.copy);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1200);
});

function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A site served over plain http to another machine has no navigator.clipboard.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}
