// Keyboard, focus and scrolling on the rating screen. Keys act only while the focus is on that screen.
(() => {
  const stage = document.getElementById("stage");
  const SCORE_KEYS = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "0", "-"];

  const scalesOf = (form) => [...form.querySelectorAll(".scale")];
  const pointsOf = (scale) => [...(scale?.querySelectorAll("input") ?? [])];
  const answerOf = (scale) => scale.querySelector(":checked");
  const firstOpen = (scales) => scales.find((scale) => !answerOf(scale));
  // Past the last question comes the save button, where a stray digit changes nothing.
  const controlOf = (form, scale) => (scale ? (answerOf(scale) ?? pointsOf(scale)[0]) : form.querySelector(".primary"));

  function moveTo(form, scale) {
    controlOf(form, scale).focus({ preventScroll: true });
    // The whole response if it fits, and the question in any case.
    scale?.closest(".response").scrollIntoView({ block: "nearest" });
    (scale ?? document.activeElement).scrollIntoView({ block: "nearest" });
  }

  const foldOf = (form) => Math.min(innerHeight, form.querySelector(".foot").getBoundingClientRect().top);
  const belowFold = (form, element) => element.getBoundingClientRect().top >= foldOf(form);

  function scoreOf({ key, code }) {
    // By the key's place too, for layouts whose digits need Shift or are in another script. Some have "?" on the 7.
    const digit = /^[\d?]$/.test(key) ? key : /^Digit(\d)$/.exec(code)?.[1];
    return SCORE_KEYS.indexOf(digit ?? key) + 1;
  }

  // What a key would do, or nothing if it is the browser's.
  function actionOf(event, form) {
    const { key, target } = event;
    const scales = scalesOf(form);
    const scale = target.closest(".scale") ?? firstOpen(scales);
    const index = scale ? scales.indexOf(scale) : scales.length;
    const points = pointsOf(scale);
    const choose = (point, next) => {
      point?.click();
      if (point) moveTo(form, next);
    };
    // Until a long dialogue has been read to its end, arrows scroll, and a digit scores nothing that was never seen.
    if (target === stage) {
      const next = scale ?? scales[0]; // an earlier screen has no open question
      const unread = belowFold(form, next.closest(".response").querySelector("p"));
      if (scoreOf(event) && (unread || !scale)) return () => moveTo(form, next);
      if (unread && key.startsWith("Arrow")) return;
    }
    if (scoreOf(event)) return () => event.repeat || choose(points[scoreOf(event) - 1], scales[index + 1]);
    switch (key) {
      case "ArrowDown":
        return () => moveTo(form, target.closest(".scale") ? scales[index + 1] : scale);
      case "ArrowUp":
      case "Backspace":
        return () => moveTo(form, scales[Math.max(index - 1, 0)]);
      case "ArrowLeft": // radio buttons would wrap round, from the best score to the worst
      case "ArrowRight": {
        const chosen = points.findIndex((point) => point.checked);
        return () => choose(points[chosen < 0 ? 0 : chosen + (key === "ArrowLeft" ? -1 : 1)], scale);
      }
      case "Enter":
        return () => event.repeat || (target.matches("a, button") ? target.click() : form.requestSubmit());
      case "b":
      case "B":
        return () => form.querySelector(".back")?.click();
      case "?":
        return () => document.getElementById("guidelines").togglePopover();
    }
  }

  stage.addEventListener("keydown", (event) => {
    const form = document.getElementById("rating");
    if (!form || event.ctrlKey || event.altKey || event.metaKey) return;
    const action = !event.target.closest("[name=comment]") && actionOf(event, form);
    if (!action) return;
    event.preventDefault();
    if (!form.matches(".htmx-request")) action();
  });
  // A choice made while the screen is on its way out would look as if it had been sent.
  stage.addEventListener("click", (event) => event.target.matches(".htmx-request .scale *") && event.preventDefault());

  // A long dialogue scrolls with the page until only its end is left, and that stays above the responses.
  const pin = new ResizeObserver(([{ target: context, borderBoxSize }]) => {
    const height = borderBoxSize[0].blockSize;
    const oneColumn = !context.querySelector(".legend").offsetParent;
    const lastTurn = context.querySelector(".chat li:last-child")?.offsetTop ?? 0;
    const kept = oneColumn ? Math.min(height - lastTurn + 5, innerHeight / 5) : Math.min(height, innerHeight * 0.45);
    context.style.top = `${kept - height}px`;
    document.documentElement.style.scrollPaddingTop = `${kept}px`;
  });

  stage.addEventListener("rating:ready", () => {
    const form = document.getElementById("rating");
    pin.disconnect();
    if (!form) return stage.querySelector(".ending h1")?.focus();
    pin.observe(form.querySelector(".context"));
    const scales = scalesOf(form);
    const control = controlOf(form, firstOpen(scales) ?? (form.querySelector(".advice") ? null : scales[0]));
    // The dialogue is read from its top, unless it has just been read.
    const alreadyRead = form.querySelector(".advice, .same-dialogue") && !form.querySelector(".error");
    if (alreadyRead) form.querySelector(".response").scrollIntoView({ block: "nearest" });
    else if (scrollY) scrollTo(0, 0);
    // On a radio button that is out of sight, Space would give a score instead of scrolling.
    (control.matches(".scale *") && belowFold(form, control) ? stage : control).focus({ preventScroll: true });
  });
})();
