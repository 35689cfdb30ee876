// What every script needs: the page's elements, its banners, and the server.

export const root = document.body.dataset.root;
export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The key for writes comes once, in the fragment of the address.
if (location.hash.startsWith("#key=")) {
  localStorage.setItem("key", location.hash.slice("#key=".length));
  history.replaceState(null, "", root);
}

export function banner(id, text) {
  const element = document.getElementById(id);
  element.textContent = text;
  element.hidden = !text;
}

export async function post(path, body) {
  let response;
  try {
    response = await fetch(root + path, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Inbox-Key": localStorage.getItem("key") },
      body: JSON.stringify(body),
      keepalive: path === "draft", // so that leaving the page loses no word
    });
  } catch {
    throw new Error("The server does not answer. Run `git workflow ui` again.");
  }
  const answer = await response.json().catch(() => null);
  if (!answer) throw new Error("The server has failed. Its terminal says why.");
  if (response.ok) return answer;
  const { message, hint } = answer.error;
  throw new Error(`${message[0].toUpperCase()}${message.slice(1)}. Next: ${hint}.`);
}

export const fail = (error) => banner("failed", error.message);

// Each record that the page asks about, with the key of what it shows.
export const shown = () => all("[data-key]").map(({ dataset }) => ({ id: dataset.id, key: dataset.key }));

// Calls `act` with the element, for each click within one that matches.
export function onClick(selector, act) {
  document.addEventListener("click", (event) => {
    const element = event.target.closest(selector);
    if (element) act(element, event);
  });
}
