// Draft comments. Each is saved as it is typed, and stands under what it is about.

import { all, fail, one, onClick, post, shown } from "./page.js";

const cards = new Map(); // from a card to its comment
const unsaved = new Set();
let saving = Promise.resolve();
let lastClicked = null;

export const fileOf = (element) => JSON.parse(element.closest(".file").dataset.file);
export const written = () => [...cards.values()].filter(({ text }) => text.trim());

// Resolves when the server has each word, and rejects if it has not.
export function save() {
  saving = saving.catch(() => {}).then(async () => {
    for (const comment of unsaved) {
      unsaved.delete(comment);
      await post("draft", { id: shown()[0].id, comment }).catch((error) => {
        unsaved.add(comment);
        throw error;
      });
    }
  });
  return saving;
}

function count() {
  one("#drafted").textContent = written().length ? ` (${written().length})` : "";
}

function write(comment, text) {
  comment.text = text;
  unsaved.add(comment);
  save().catch(fail);
  count();
}

function about({ path, line, lastLine, isRemoved, step }) {
  if (!path) return step ? `On Step ${step}` : "On the whole of it";
  const lines = lastLine && lastLine !== line ? `lines ${line} to ${lastLine}` : `line ${line}`;
  return `On ${isRemoved ? "old " : ""}${lines} of ${path}`;
}

function putInPlace(card) {
  const { place, version, quote } = cards.get(card);
  const named = all(".file").filter((element) => fileOf(element).path === place.path);
  const file = named.find((element) => fileOf(element).version === version) ?? named[0];
  const side = place.isRemoved ? "old" : "new";
  const isCurrent = file && fileOf(file).version === version;
  const row = isCurrent && one(`[data-${side}="${place.lastLine ?? place.line}"]`, file)?.closest("tr");
  const outdated = file && !isCurrent ? ", which has changed since" : "";
  one("span", card).textContent = about(place) + outdated + (quote && !row ? `: ${quote}` : "");
  card.closest("tr")?.remove();
  if (row) {
    const holder = document.createElement("tr");
    Object.assign(holder.insertCell(), { colSpan: row.cells.length }).append(card);
    row.after(holder);
    return;
  }
  const step = all("[data-step]").find(({ dataset }) => dataset.step === place.step);
  (step ? one(".notes", step) : file || one("#notes")).append(card);
}

// Call it after a file's lines have been loaded.
export function putBack(file) {
  for (const [card, { place }] of cards) {
    if (place.path === fileOf(file).path) putInPlace(card);
  }
}

function remove(card) {
  write(cards.get(card), "");
  cards.delete(card);
  (card.closest("tr") ?? card).remove();
}

function add(comment) {
  const card = Object.assign(document.createElement("div"), { className: "comment" });
  card.innerHTML = `<label><span class="aside"></span><textarea rows="2" maxlength="4000"
    placeholder="What should change?"></textarea></label><button>Discard</button>`;
  cards.set(card, comment);
  const box = one("textarea", card);
  box.value = comment.text;
  box.oninput = () => write(comment, box.value);
  one("button", card).onclick = () => remove(card);
  putInPlace(card);
  return card;
}

export function begin(place = {}, version = "", quote = "") {
  for (const [card, { text }] of cards) if (!text.trim()) remove(card);
  one("textarea", add({ id: crypto.randomUUID(), place, version, quote, text: "" })).focus();
}

function beginOnLine(button, event) {
  const { path, version } = fileOf(button);
  // A line that has stayed is counted in the new version.
  const isKept = !button.closest("td").matches(".add, .del");
  const { dataset } = isKept ? one("[data-new]", button.closest("tr")) : button;
  const isRemoved = !dataset.new;
  const clicked = Number(dataset.new ?? dataset.old);
  const isRange = event.shiftKey && lastClicked?.path === path && lastClicked.isRemoved === isRemoved;
  const ends = [isRange ? lastClicked.clicked : clicked, clicked];
  lastClicked = { path, isRemoved, clicked };
  const [line, lastLine] = [Math.min(...ends), Math.max(...ends)];
  const first = one(`[data-${isRemoved ? "old" : "new"}="${line}"]`, button.closest(".file"));
  const code = first.closest("tr").querySelectorAll(".code");
  const quote = [...code[isRemoved ? 0 : code.length - 1].textContent.trim()].slice(0, 120).join("");
  begin({ path, isRemoved, line, lastLine }, version, quote);
}

if (one("#notes")) {
  JSON.parse(one("#notes").dataset.drafts).forEach(add);
  count();
  onClick(".no button", beginOnLine);
  onClick("[data-comment]", (button) => begin({ step: button.closest("[data-step]")?.dataset.step }));
  window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
}
