// A browser shows nothing until a file's first bytes come, and these files take seconds to make.
for (const link of document.querySelectorAll("[data-slow]")) {
  link.addEventListener("click", () => {
    document.getElementById("preparing").textContent =
      `${link.dataset.slow} will appear among your browser's downloads. For a large study that can take minutes.`;
  });
}
