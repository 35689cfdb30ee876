// The buttons that decide. Each sends the key of what the page shows, so nothing is decided unseen.

import * as comments from "./comments.js";
import { all, banner, fail, one, onClick, post, root, shown } from "./page.js";
import { enrol, touchFor } from "./passkeys.js";

function leave(path, said) {
  sessionStorage.setItem("said", [...new Set(said)].join(". "));
  location.assign(root + path);
}

async function forEachShown(path, more = () => ({})) {
  const said = [];
  let next = "";
  for (const element of all("[data-key]")) {
    const gate = { id: element.dataset.id, key: element.dataset.key };
    const outcome = await post(path, { ...gate, ...(await more(gate)) });
    said.push(`${outcome.said.shift()}: ${one("h1, h2", element).firstChild.data.trim()}`, ...outcome.said);
    if (outcome.asksAgain) next = `open/${outcome.id}`;
    if (element.matches(".panel")) element.remove(); // if a later one fails, only the rest is left
  }
  leave(next, said);
}

function withoutComments(approve) {
  const unsent = comments.written().length + all("[data-unsent]").length;
  if (!unsent || confirm(`Approve without sending your comments (${unsent})?`)) return approve();
}

const words = () => ({ text: one("#words")?.value ?? "" });
const toItsGate = ({ id, said }) => leave(`open/${id}`, said);

const DEEDS = {
  approve: () => withoutComments(() => forEachShown("approve")),
  sign: () => withoutComments(() => forEachShown("approve", async (gate) => ({ touch: await touchFor(gate) }))),
  reject: () => (one("#words")?.value.trim() === "" ? one("#words").focus() : forEachShown("reject", words)),
  unblock: () => forEachShown("unblock", words),
  take: (button) => forEachShown("resolve", () => ({ side: button.value })),
  enrol: () => one("#name").reportValidity() && enrol(one("#name").value.trim()).then(toItsGate),
  "require-signatures": () => post("require-signatures", {}).then(toItsGate),
  async "send-back"() {
    if (!comments.written().length) return comments.begin();
    await comments.save();
    await forEachShown("request-changes");
  },
};

onClick("[data-do]", async (button) => {
  const { dataset } = document.body;
  if (dataset.busy) return;
  dataset.busy = "yes";
  banner("failed", "");
  try {
    await DEEDS[button.dataset.do](button);
  } catch (error) {
    fail(error);
  }
  if (!sessionStorage.getItem("said")) delete dataset.busy;
});

// The answer to a blocked Task stays in the browser until it is sent.
if (one("textarea#words")) {
  const [box, name] = [one("#words"), `answer ${shown()[0].key}`];
  box.value ||= localStorage.getItem(name) ?? "";
  box.oninput = () => localStorage.setItem(name, box.value);
}

window.addEventListener("pageshow", ({ persisted }) => persisted && shown().length && location.reload());
banner("said", sessionStorage.getItem("said"));
sessionStorage.removeItem("said");
