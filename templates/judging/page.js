// Nothing here shows how long a text is, since its size would tell the old memory from the new.
const HITS = 8, AROUND = 2, SECONDS_AN_ITEM = 20;
const SETTLE_MS = 500, SAVE_MS = 15_000, LOAD_MS = 180_000;
const $ = (id) => document.getElementById(id);
const choices = [...$("choices").children];
const label = (said) => choices.find((each) => each.dataset.action === said).querySelector("b").textContent;
let packet, seat, view, changing = null, shown = 0, busy = false, settling = null;

const position = () => changing ?? seat.done;
const item = () => packet.items[position()];
const passages = () => packet.texts[item().text].passages;

// Talking to the adjudicator

async function call(path, body) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(location.hash.slice(1))}` };
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), path === "packet" ? LOAD_MS : SAVE_MS);
  const request = { headers, method: body ? "POST" : "GET", body: JSON.stringify(body), signal: patience.signal };
  let response, reply;
  try {
    response = await fetch(`v1/seat/${path}`, request);
    reply = await response.json();
  } catch {
    const cause = patience.signal.aborted ? "The server did not answer in time" : "The server cannot be reached";
    throw new Error(body ? `${cause}, so that may not be saved. Your earlier answers are.` : `${cause}.`);
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return reply;
  throw Object.assign(new Error(`${reply.cause} ${reply.hint ?? ""}`), { status: response.status });
}

async function attempt(doing, work) {
  busy = true;
  $("trouble").hidden = true;
  Object.assign($("busy"), { textContent: doing, hidden: false });
  lockButtons();
  try {
    await work();
  } catch (error) {
    complain(error.message, error.status === 403 ? null : "Try again", () => attempt(doing, work));
  }
  busy = false;
  $("busy").hidden = true;
  lockButtons();
}

function complain(message, remedy, onclick) {
  $("trouble").firstChild.textContent = message;
  Object.assign($("remedy"), { textContent: remedy, hidden: !remedy, onclick: guarded(onclick) });
  $("trouble").hidden = false;
}

function move(action, change = null) {
  const made = { done: seat.done, seen: seat.said, action, change };
  attempt("Saving…", async () => {
    try {
      seat = await call("answers", made);
    } catch (error) {
      if (error.status !== 409) throw error;
      seat = await call("answers");
      return catchUp(made);
    }
    advance(action === "undo" ? `Your answer “${label(made.seen.at(-1))}” is taken back.` : null, change);
  });
}

// The answers changed behind this page: on another device, or by a try whose reply was lost.
function catchUp({ action, change, done }) {
  advance();
  const at = change ?? done, isAnswer = choices.some((each) => each.dataset.action === action);
  const why = "on another device, or by a try that seemed to fail";
  if (seat.handed_in) return complain(`That was not saved: the answers were already handed in, ${why}.`);
  if (!isAnswer || !seat.said[at]) return complain(`That was not saved: the answers had changed ${why}. This is where they stand.`);
  if (seat.said[at] === action) return;
  complain(
    `Statement ${at + 1} was already answered “${label(seat.said[at])}”, ${why}. Your “${label(action)}” was not saved.`,
    `Change it to “${label(action)}”`,
    () => move(action, at),
  );
}

// The second half of a double tap or key press lands on the next screen, which nobody has read.

const isLocked = () => busy || settling !== null;
const guarded = (act) => () => isLocked() || act();

function settle() {
  clearTimeout(settling);
  settling = setTimeout(() => { settling = null; lockButtons(); }, SETTLE_MS);
  lockButtons();
}

function lockButtons() {
  for (const button of document.querySelectorAll("button:not(#more, .further)")) {
    button.setAttribute("aria-disabled", isLocked());
  }
}

// The screens

function show(name) {
  if (view) settle();
  view = name;
  $("trouble").hidden = true;
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== name;
  $(name).querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function welcome() {
  const minutes = Math.ceil((seat.total * SECONDS_AN_ITEM) / 60);
  $("size").textContent = `${seat.total} statements (allow ${minutes} min)`;
  $("start").lastChild.textContent = seat.done ? `Go on (${seat.done} done)` : "Start";
  $("again").hidden = !seat.done || Boolean(view);
  show("welcome");
}

function advance(news = null, changed = null) {
  changing = null;
  if (seat.handed_in) return show("thanks");
  if (seat.done === seat.total) return review(changed);
  const at = changed ?? seat.done - 1;
  ask(news ?? (at < 0 ? "" : [`Saved: statement ${at + 1}, `, element("b", {}, label(seat.said[at]))]));
}

function ask(news) {
  $("count").textContent = `${position() + 1} of ${seat.total}`;
  Object.assign($("progress"), { max: seat.total, value: seat.done });
  $("last").replaceChildren(...[news].flat());
  $("undo").disabled = !seat.done;
  $("undo").lastChild.textContent = changing === null ? "Undo" : "Back";
  for (const each of choices) each.setAttribute("aria-current", each.dataset.action === seat.said[position()]);
  $("claim").replaceChildren(quoted(item().claim));
  $("asks").hidden = !/[?？؟]$/.test(item().claim.text);
  $("likely").replaceChildren(...item().likely.map((at) => row(at, sharedWith(item().claim))));
  if (!item().likely.length) $("likely").append(element("li", { className: "around" }, "None is close. Try other words below."));
  $("search").value = "";
  search();
  show("item");
  // A statement stays in view while the text scrolls, unless it would hide the text.
  $("question").classList.toggle("short", $("claim").offsetHeight < innerHeight / 3);
}

function review(changed) {
  const buttons = seat.said.map((said, at) => element(
    "button", { onclick: guarded(() => reconsider(at)) },
    element("b", {}, `${at + 1}. ${label(said)}`), quoted(packet.items[at].claim),
  ));
  $("answers").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  show("review");
  buttons[changed]?.focus();
}

function reconsider(at) {
  changing = at;
  ask(["You answered ", element("b", {}, label(seat.said[at]))]);
}

// Reading the text

function row(at, marks) {
  const passage = element("div", { className: "passage", tabIndex: 0 }, quoted(passages()[at], marks));
  passage.setAttribute("role", "button");
  passage.setAttribute("aria-expanded", false);
  passage.onclick = () => String(getSelection()) || readAround(passage, at, marks);
  return element("li", {}, passage);
}

// Its neighbours open in place, so that the search and its other hits stay.
function readAround(passage, at, marks) {
  const open = passage.getAttribute("aria-expanded") === "false";
  passage.setAttribute("aria-expanded", open);
  for (const other of [...passage.parentNode.children]) if (other !== passage) other.remove();
  if (!open) return;
  for (const [step, name, outside, inside] of [[-1, "Earlier", "before", "after"], [1, "Later", "after", "before"]]) {
    let edge = at;
    const further = element("button", { className: "further" }, name);
    further.onclick = () => {
      for (let left = AROUND; left && passages()[edge + step]; left--) {
        const other = passages()[edge += step];
        const context = other.context === passages()[at].context ? "" : other.context;
        further[inside](element("div", { className: "around" }, quoted({ ...other, context }, marks)));
      }
      further.disabled = !passages()[edge + step];
    };
    passage[outside](further);
    further.onclick();
  }
  passage.scrollIntoView({ block: "nearest" });
}

function search() {
  shown = 0;
  $("hits").replaceChildren();
  list(searchTerms($("search").value).length ? HITS : 0);
}

function list(more) {
  const terms = searchTerms($("search").value);
  const found = [...passages().keys()].filter((at) => holds(passages()[at], terms));
  const rows = found.slice(shown, shown += more).map((at) => row(at, placesOf(terms)));
  $("hits").append(...rows);
  const ending = found.length ? "That is all." : "No passage has all of that. Try fewer words, or others.";
  $("found").textContent = shown && found.length <= shown ? ending : "";
  Object.assign($("more"), { hidden: found.length <= shown, textContent: shown ? "Show more" : "Read it from the start" });
  return rows;
}

function focusPassage(from, step) {
  const stops = [...document.querySelectorAll(".passage, #search")];
  stops[stops.indexOf(from) + step]?.focus();
}

function onKey(event) {
  const { key, target } = event, step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  let act;
  if (step && target.matches(".passage, #search")) act = () => focusPassage(target, step);
  else if (target === $("search")) {
    const leave = () => $("item").querySelector("h1").focus({ preventScroll: true });
    act = { Enter: () => ($("hits").firstChild ? focusPassage(target, 1) : leave()), Escape: leave }[key];
  } else if (event.repeat) act = key === "Enter" && (() => {});
  else if ((key === "Enter" || key === " ") && target.matches(".passage, button")) act = target.matches(".passage") && (() => target.click());
  else if (view === "item" && key === "/") act = () => { $("search").focus(); $("search").select(); };
  else {
    const buttons = { welcome: { enter: $("start") }, item: { ...[null, ...choices], u: $("undo"), "?": $("help") } };
    const button = buttons[view]?.[key.toLowerCase()];
    act = button && (() => button.click());
  }
  if (!act) return;
  event.preventDefault();
  act();
}

for (const button of choices) button.onclick = guarded(() => move(button.dataset.action, changing));
$("undo").onclick = guarded(() => (changing === null ? move("undo") : advance(null, changing)));
$("start").onclick = guarded(() => (changing === null ? advance() : reconsider(changing)));
$("again").onclick = guarded(() => confirm(`Drop the ${seat.done} given so far?`) && move("start again"));
$("help").onclick = guarded(welcome);
$("hand-in").onclick = guarded(() => move("hand in"));
$("search").oninput = search;
$("more").onclick = () => list(HITS)[0]?.firstChild.focus();
addEventListener("keydown", onKey);
addEventListener("hashchange", () => location.reload());

attempt("Loading…", async () => {
  seat = await call("answers");
  if (seat.handed_in) return show("thanks");
  packet = await call("packet");
  if (packet.present.length) $("present").append("Present at the time: ", ...isolated(packet.present, ", "));
  welcome();
});
