"use strict";
// Text from a memory reaches the page only as text nodes, never as markup.
const PAGE = 200, SECONDS_AN_ITEM = 20, SHORTEST_GAP_MS = 250;
const $ = (id) => document.getElementById(id);
const choices = [...$("choices").children];
let packet, position, view, start = 0, shown = PAGE, busy = false, answeredAt = -Infinity;

async function call(path, body) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(location.hash.slice(1))}` };
  let response, answer;
  try {
    response = await fetch(`v1/seat${path}`, { headers, method: body ? "POST" : "GET", body });
    answer = await response.json();
  } catch {
    throw new Error("The server cannot be reached. Your earlier answers are saved; try again.");
  }
  if (!response.ok) throw new Error(`${answer.cause} ${answer.hint ?? ""}`);
  return answer;
}

async function attempt(work) {
  if (busy) return;
  busy = true;
  try {
    await work();
    $("trouble").hidden = true;
  } catch (error) {
    Object.assign($("trouble"), { textContent: error.message, hidden: false });
  }
  busy = false;
}

const move = (action) => attempt(async () => {
  position = await call("/moves", JSON.stringify({ done: position.done, action }));
  advance();
});

function answer(event, button) {
  // A double tap must not answer an item that nobody has read.
  if (event.detail && event.timeStamp - answeredAt < SHORTEST_GAP_MS) return;
  answeredAt = event.timeStamp;
  move(button.dataset.action);
}

function show(name) {
  view = name;
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== name;
  $(name).querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function welcome() {
  const minutes = Math.ceil((position.total * SECONDS_AN_ITEM) / 60);
  $("size").textContent = `${position.total} statements (allow ${minutes} min)`;
  $("start").lastChild.textContent = position.done ? `Go on (${position.done} done)` : "Start";
  show("welcome");
}

function advance() {
  for (const undo of document.querySelectorAll(".undo")) undo.disabled = !position.done;
  if (position.handed_in) return show("thanks");
  if (position.done === position.total) return show("finish");
  const { item, shared } = current();
  $("count").textContent = `${position.done + 1} of ${position.total}`;
  Object.assign($("progress"), { max: position.total, value: position.done });
  $("claim").replaceChildren(...quoted(item.claim, () => false));
  $("likely").replaceChildren(...item.likely.map((at) => row(at, shared)));
  for (const passage of $("likely").children) passage.tabIndex = 0;
  if (!item.likely.length) $("likely").append(element("li", "None is close. Try other words below."));
  $("search").value = "";
  search();
  show("item");
  // A statement stays in view while the text scrolls, unless it would hide the text.
  $("question").classList.toggle("short", $("claim").offsetHeight < innerHeight / 3);
}

function current() {
  const item = packet.items[position.done];
  const telling = new Set(words(item.claim.text).filter(isTelling).map(stem));
  const shared = (word) => isTelling(word) && telling.has(stem(word));
  return { item, passages: packet.texts[item.text].passages, shared };
}

function readAround(at) {
  if (!getSelection().isCollapsed) return;
  $("search").value = "";
  search(Math.max(at - 2, 0));
  $("scroller").focus({ preventScroll: true });
  $("search").scrollIntoView({ block: "center" });
}

function search(from = 0) {
  [start, shown] = [from, PAGE];
  $("scroller").scrollTop = 0;
  list();
}

function list() {
  const { passages } = current();
  const wanted = words($("search").value).map(fold);
  const found = [...passages.keys()].filter((at) => wanted.every((each) => {
    passages[at].folded ??= fold(`${heading(passages[at])} ${passages[at].text}`);
    return passages[at].folded.includes(each);
  }));
  const sought = (word) => wanted.some((each) => fold(word).includes(each));
  $("whole").replaceChildren(...found.slice(start, start + shown).map((at) => row(at, sought)));
  $("found").textContent = `${start ? `From ${start + 1}` : found.length} of ${passages.length} passages`;
  $("more").hidden = found.length <= start + shown;
}

const WORD = /([\p{L}\p{M}\p{N}]+)/u;
const words = (text) => text.split(WORD).filter((_, at) => at % 2);
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const stem = (word) => (/\d/.test(word) ? fold(word) : fold(word).slice(0, 5));
const isTelling = (word) => word.length > 3 || /\d/.test(word);
const heading = ({ context, speaker }) => [context, speaker && `said by ${speaker}`].filter(Boolean).join(" · ");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function quoted(passage, isMarked) {
  const parts = passage.text.split(WORD);
  const text = element("span");
  parts.forEach((part, at) => text.append(at % 2 && isMarked(part) ? element("mark", part) : part));
  text.normalize();
  return [element("small", heading(passage)), text];
}

function row(at, isMarked) {
  const { item, passages } = current();
  const made = element("li", ...quoted(passages[at], isMarked));
  made.classList.toggle("likely", item.likely.includes(at));
  return Object.assign(made, { dir: "auto", onclick: () => readAround(at) });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target === $("search")) {
    if (event.key !== "Escape" && event.key !== "Enter") return;
    return $("scroller").focus({ preventScroll: true });
  }
  if (event.key === "Enter" && event.target.closest("button")) return;
  if (event.key === "Enter" && event.target.matches("li")) return event.target.click();
  const undo = $(view)?.querySelector(".undo");
  const target = {
    welcome: { enter: $("start") },
    item: { ...[null, ...choices], u: undo, "?": $("help"), "/": $("search") },
    finish: { enter: $("hand-in"), u: undo },
  }[view]?.[event.key.toLowerCase()];
  if (!target) return;
  event.preventDefault();
  if (target === $("search")) target.focus();
  else target.click();
}

for (const button of choices) button.addEventListener("click", (event) => answer(event, button));
for (const undo of document.querySelectorAll(".undo")) undo.addEventListener("click", () => move("undo"));
$("start").addEventListener("click", advance);
$("help").addEventListener("click", welcome);
$("hand-in").addEventListener("click", () => move("hand in"));
$("search").addEventListener("input", () => search());
$("more").addEventListener("click", () => { shown += PAGE; list(); });
addEventListener("keydown", onKey);
addEventListener("hashchange", () => location.reload());

attempt(async () => {
  position = await call("");
  if (position.handed_in) return show("thanks");
  packet = await call("/packet");
  if (packet.present.length) $("present").textContent = `Present at the time: ${packet.present.join(", ")}`;
  welcome();
});
