// The files of a diff: each is loaded as it comes near the screen, and folds when it is seen.

import { fileOf, putBack } from "./comments.js";
import { all, fail, one, onClick, post, shown } from "./page.js";

const BATCH = 12;
const options = new URLSearchParams(location.search);

async function load(patches, allLines = false) {
  const { patches: pieces } = await post("files", {
    id: shown()[0].id,
    files: patches.map(fileOf),
    isWhole: options.has("whole"),
    isSplit: options.has("split"),
    allLines,
  });
  patches.forEach((patch, place) => {
    patch.innerHTML = pieces[place]; // from the server's templates, which escape all text
    delete patch.dataset.due;
    patch.classList.toggle("whole", allLines);
    putBack(patch.closest(".file"));
  });
}

const watcher = new IntersectionObserver(
  (entries) => {
    const near = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
    near.forEach((patch) => watcher.unobserve(patch));
    while (near.length) load(near.splice(0, BATCH)).catch(fail);
  },
  { rootMargin: "800px" },
);

function fold(file, isFolded) {
  file.classList.toggle("folded", isFolded);
  one(".fold", file).setAttribute("aria-expanded", !isFolded);
  if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
}

all("[data-due]").forEach((patch) => watcher.observe(patch));
onClick(".fold", (button) => fold(button.closest(".file"), !button.closest(".folded")));
onClick("[data-all]", (button) => load([button.closest(".patch")], true).catch(fail));
onClick(".name input", (box) => {
  const { path, version } = fileOf(box);
  fold(box.closest(".file"), box.checked);
  post("seen", { id: shown()[0].id, mark: `${version} ${path}`, isSeen: box.checked }).catch(fail);
});
