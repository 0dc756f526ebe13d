// Presses the submit button, and times how long it takes until another response is laid out, and until it is painted.
// Its state is in sessionStorage, because a tool may load a new document for each screen.
(selector) => {
  const PAUSE = 100; // ms, in which the program that drives the browser falls idle
  const { log } = console; // before the page can replace it
  const now = () => performance.timeOrigin + performance.now();
  const shown = () => document.querySelector(selector)?.textContent;
  let running = JSON.parse(sessionStorage.stopwatch ?? "null");

  window.timeSubmit = (button) =>
    setTimeout(() => {
      running = { text: shown(), start: now() };
      button.click();
    }, PAUSE);
  addEventListener("pagehide", () => (sessionStorage.stopwatch = JSON.stringify(running)));
  new MutationObserver(() => {
    if (!running || !shown() || shown() === running.text) return;
    if (!document.querySelector(selector).getBoundingClientRect().height) return;
    const { start } = running;
    const laidOut = now() - start;
    running = null;
    requestAnimationFrame(() => setTimeout(() => log(`stopwatch ${laidOut} ${now() - start}`)));
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
}
