// Times from the click or key that submits a screen until another response is laid out, and until it is painted.
// Its state is in sessionStorage, because a tool may load a new document for each screen.
(selector) => {
  const now = () => performance.timeOrigin + performance.now();
  const shown = () => document.querySelector(selector)?.textContent;
  const armed = () => sessionStorage.stopwatchText !== undefined;

  window.stopwatch = { arm: () => void (sessionStorage.stopwatchText = shown()) };
  for (const type of ["click", "keydown"]) {
    addEventListener(type, (event) => event.isTrusted && (sessionStorage.stopwatchStart = now()), true);
  }
  new MutationObserver(() => {
    if (!armed() || !shown() || shown() === sessionStorage.stopwatchText) return;
    if (!document.querySelector(selector).getBoundingClientRect().height) return;
    const start = Number(sessionStorage.stopwatchStart);
    const laidOut = now() - start;
    delete sessionStorage.stopwatchText;
    requestAnimationFrame(() => setTimeout(() => console.log(`stopwatch ${laidOut} ${now() - start}`)));
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
}
