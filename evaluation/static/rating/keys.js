// Keyboard, focus and scrolling on the rating screen. Keys act only while the focus is in the rating form.
(() => {
  const stage = document.getElementById("stage");
  const SCORE_KEYS = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "0", "-"];
  const SHARE_KEPT_IN_VIEW = 0.45; // of the window, for the last turns and the criteria

  const scalesOf = (form) => [...form.querySelectorAll(".scale")];
  const answerOf = (scale) => scale.querySelector(":checked");

  // Past the last question comes the save button, where a stray digit changes nothing.
  function focusOn(form, scale, options) {
    const target = scale ? (answerOf(scale) ?? scale.querySelector("input")) : form.querySelector(".primary");
    target.focus(options);
  }

  function scoreOf(event) {
    // By the key's place too, for layouts whose digits need Shift or are in another script.
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    return SCORE_KEYS.indexOf(/^\d$/.test(event.key) ? event.key : (digit ?? event.key)) + 1;
  }

  function press(event, form) {
    const scales = scalesOf(form);
    const onButton = event.target.matches("a, button");
    const scale = event.target.closest(".scale") ?? (onButton ? null : scales.find((each) => !answerOf(each)));
    const index = scale ? scales.indexOf(scale) : scales.length;
    const score = scoreOf(event);
    if (score) {
      const point = scale?.querySelectorAll("input")[score - 1];
      if (point && !event.repeat) {
        point.click();
        focusOn(form, scales[index + 1]);
      }
    } else if (event.key === "ArrowDown") focusOn(form, scales[index + 1]);
    else if (event.key === "ArrowUp" || event.key === "Backspace") focusOn(form, scales[Math.max(index - 1, 0)]);
    else if (event.key === "Enter" && !onButton) event.repeat || form.requestSubmit();
    else if (event.key.toLowerCase() === "b") form.querySelector(".back")?.click();
    else if (event.key === "?") document.getElementById("guidelines").togglePopover();
    else return;
    event.preventDefault();
  }

  stage.addEventListener("keydown", (event) => {
    const form = event.target.closest("#rating");
    if (!form || event.ctrlKey || event.altKey || event.metaKey || event.target.name === "comment") return;
    // What is typed while a screen is on its way out would change scores that have already been sent.
    if (form.classList.contains("htmx-request") && event.key !== "Tab") event.preventDefault();
    else press(event, form);
  });

  // A long dialogue scrolls with the page until only its last turns are left, and those stay above the responses.
  const pin = new ResizeObserver(([{ target, borderBoxSize }]) => {
    const height = borderBoxSize[0].blockSize;
    const kept = Math.min(height, innerHeight * SHARE_KEPT_IN_VIEW);
    target.style.top = `${kept - height}px`;
  });

  function arrive() {
    const form = document.getElementById("rating");
    pin.disconnect();
    if (!form) return stage.querySelector(".ending h1")?.focus();
    pin.observe(form.querySelector(".context"));
    const scales = scalesOf(form);
    const open = scales.find((scale) => !answerOf(scale));
    focusOn(form, open ?? (form.querySelector(".advice") ? null : scales[0]), { preventScroll: true });
    // The dialogue is read from its top, unless it has just been read.
    if (form.querySelector(".advice, .same-dialogue")) form.querySelector(".response").scrollIntoView({ block: "nearest" });
    else scrollTo(0, 0);
  }

  stage.addEventListener("rating:ready", arrive);
})();
