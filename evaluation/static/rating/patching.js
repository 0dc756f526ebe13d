// Swaps a screen in by changing only what differs from the last. Their scales are the same, and building those anew
// would take the browser longer than all the rest of a save.
(() => {
  const stage = document.getElementById("stage");
  const parsed = document.createElement("template");
  const REQUESTS = ["hx-get", "hx-post"]; // htmx reads these once, when it first meets an element

  const alike = (old, fresh) =>
    old.nodeName === fresh.nodeName && REQUESTS.every((name) => old.getAttribute(name) === fresh.getAttribute(name));

  function patchAttributes(old, fresh) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }

  // Returns the nodes that it added.
  function patchChildren(parent, freshParent) {
    const olds = [...parent.childNodes];
    const freshOnes = [...freshParent.childNodes];
    for (const surplus of olds.slice(freshOnes.length)) surplus.remove();
    return freshOnes.flatMap((fresh, index) => {
      const old = olds[index];
      if (old?.isEqualNode(fresh)) return [];
      if (!(old instanceof Element) || !alike(old, fresh)) {
        old ? old.replaceWith(fresh) : parent.append(fresh);
        return [fresh];
      }
      patchAttributes(old, fresh);
      return patchChildren(old, fresh);
    });
  }

  // On the document, so that it comes after the listener that decides whether a reply is to be shown.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!detail.shouldSwap) return;
    detail.shouldSwap = false;
    parsed.innerHTML = detail.serverResponse;
    for (const added of patchChildren(stage, parsed.content)) if (added instanceof Element) htmx.process(added);
    stage.querySelector("form")?.reset(); // what was entered is in no attribute
    stage.dispatchEvent(new Event("rating:swapped"));
  });
})();
