// Loads the other scripts, and gives the page its keys.

import "./deciding.js";
import "./files.js";
import "./live.js";
import { all, one } from "./page.js";

function move(by) {
  const stops = all("[data-stop]");
  const item = document.activeElement.closest("li, .file");
  const now = stops.findIndex((stop) => item?.contains(stop));
  const next = stops[now < 0 ? 0 : now + by];
  next?.focus({ preventScroll: true });
  next?.closest("li, .file").scrollIntoView({ block: next.matches(".fold") ? "start" : "nearest" });
}

// A letter only goes to its button, so that a slip of the finger decides nothing. Enter presses it.
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  x: () => document.activeElement.closest("li, .file")?.querySelector("input")?.click(),
  a: () => one(".decide .primary, #together")?.focus(),
  r: () => one("[data-do=send-back], [data-do=reject]")?.focus(),
  "/": () => one("#search").focus(),
};

document.body.dataset.ready = "yes";
document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, input:not([type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(KEYS, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
