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

// A very large study's pages take seconds, in which the old page would look as if nothing had been pressed.
{
  const SLOW_LINKS = '.tabs a, a[href*="/results/"]';
  const waiting = document.getElementById("waiting");
  let clock;
  const stop = () => {
    clearInterval(clock);
    waiting.textContent = "";
  };
  const start = () => {
    let seconds = 0;
    stop();
    clock = setInterval(() => (waiting.textContent = `Working: ${++seconds} s`), 1000);
  };
  document.addEventListener("click", (event) => {
    const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    const link = event.target.closest(SLOW_LINKS);
    if (link && !elsewhere && !event.defaultPrevented && !link.hash) start();
  });
  document.addEventListener("submit", ({ target }) => target.matches(".sorting") && start());
  // No event tells that loading was called off, so the next thing that the person does ends it too.
  for (const name of ["pagehide", "pointerdown", "keydown"]) addEventListener(name, stop);
}
