// Keeps a page up to date. A browser allows few connections to a server, so one tab listens for all.

import { all, one, onClick, root, shown } from "./page.js";

const tabs = new BroadcastChannel(root);
const title = document.title;
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
let known = null; // the keys of what waits, in the tab that listens
let latest = 0;

function tellAges() {
  const words = new Intl.RelativeTimeFormat("en");
  for (const time of all(".list time")) {
    const seconds = (Date.now() - Date.parse(time.dateTime)) / 1000;
    const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
    time.textContent = unit ? words.format(-Math.floor(seconds / size), unit) : "just now";
  }
}

export function settle() {
  tellAges();
  if (one("#notify")) one("#notify").hidden = window.Notification?.permission !== "default";
  if (one("#together")) one("#together").disabled = !one(".list :checked");
}

async function renewList(turn) {
  const html = await (await fetch(location.href)).text();
  const fresh = one("#live", new DOMParser().parseFromString(html, "text/html"));
  if (!fresh || turn !== latest || fresh.innerHTML === renewList.last) return;
  renewList.last = fresh.innerHTML;
  const chosen = all(".list :checked").map((box) => box.value);
  const focused = document.activeElement.id;
  one("#live").replaceWith(fresh);
  for (const box of all(".list input")) box.checked = chosen.includes(box.value);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function announce(news) {
  const fresh = news.waiting.filter(({ key }) => known && !known.keys.has(key));
  const isBeyondThePage = known && news.count > known.count && !fresh.length;
  known = { keys: new Set(news.waiting.map(({ key }) => key)), count: news.count };
  if (window.Notification?.permission !== "granted") return;
  if (isBeyondThePage) new Notification(`${news.count} wait for you`);
  for (const item of fresh.slice(0, 3)) {
    new Notification(item.title, { body: item.why, tag: item.key }).onclick = () =>
      window.open(`${root}open/${item.id}`);
  }
}

async function look({ announces = false } = {}) {
  const turn = ++latest;
  const query = new URLSearchParams(shown().map(({ id }) => ["id", id]));
  const news = await (await fetch(`${root}news?${query}`)).json();
  if (turn !== latest) return;
  one("#stopped").hidden = true;
  document.title = news.count ? `(${news.count}) ${title}` : title;
  Object.assign(one("#count"), { textContent: news.count, hidden: !news.count });
  if (announces) announce(news);
  if (!document.body.dataset.busy && shown().some(({ id, key }) => news.keys[id] !== key)) {
    one("#changed").hidden = false;
    for (const button of all("[data-do]")) button.disabled = true;
  }
  if (one("#live")) await renewList(turn);
  settle();
}

function hear(message, options) {
  if (message === "stopped") one("#stopped").hidden = false;
  else look(options).catch(() => {}); // if the server has gone, the events say so
}

function listen() {
  const events = new EventSource(`${root}events`);
  const tell = (message) => () => {
    tabs.postMessage(message);
    hear(message, { announces: true });
  };
  events.onmessage = tell("changed");
  events.onerror = tell("stopped");
  return new Promise(() => {}); // the lock is held until the tab closes
}

tabs.onmessage = ({ data }) => hear(data);
navigator.locks.request(root, listen);
hear("changed");
settle();
onClick("#notify", () => Notification.requestPermission().then(settle));
document.addEventListener("change", settle);
