"use strict";
const filters = document.querySelector(".filters");
const search = filters.querySelector("[type=search]");
const both = document.querySelector(".panes");
const onlyNote = both.querySelector(".only");
const panes = [...both.querySelectorAll(".pane")].map((pane) => ({
  counter: pane.querySelector("h3 small"),
  total: pane.querySelector("h3 small").textContent,
  sections: [...pane.querySelectorAll("section")].map((element) => ({
    element,
    claims: [...element.querySelectorAll("li")].map((row) => ({
      row,
      counted: !("uncounted" in row.dataset),
      tag: row.dataset.tags?.split(",") ?? [],
      genre: [row.dataset.genre],
      text: `${element.dataset.place} ${row.firstElementChild.textContent}`.toLowerCase(),
    })),
  })),
}));
// The ids of the claims that are outlined, and of the only ones shown if a finding chose them.
let outlined = [];
let only = null;

const chosen = (name) => filters.querySelector(`[name=${name}]:checked`).value;
const number = (count) => count.toLocaleString("en");

function applyFilters() {
  const choice = { tag: chosen("tag"), genre: chosen("genre") };
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const among = only && new Set(only);
  const fits = (claim, name) => !choice[name] || claim[name].includes(choice[name]);
  const tallies = panes.map(({ counter, total, sections }) => {
    const tally = new Map();
    const count = (name, value) => tally.set(`${name} ${value}`, (tally.get(`${name} ${value}`) ?? 0) + 1);
    let shown = 0;
    for (const { element, claims } of sections) {
      for (const claim of claims) {
        const { row, text, counted } = claim;
        const found = (!among || among.has(row.id)) && words.every((word) => text.includes(word));
        const isOutlined = outlined.includes(row.id);
        row.classList.toggle("paired", isOutlined);
        row.hidden = !isOutlined && !(found && fits(claim, "tag") && fits(claim, "genre"));
        shown += counted && !row.hidden;
        // Each choice counts what it would show, with the other filters as they are.
        if (found && counted && fits(claim, "genre")) claim.tag.forEach((tag) => count("tag", tag));
        if (found && counted && fits(claim, "tag")) count("genre", claim.genre[0]);
      }
      element.hidden = claims.every(({ row }) => row.hidden);
    }
    const filtered = choice.tag || choice.genre || words.length || among;
    counter.textContent = filtered ? `${number(shown)} of ${total}` : total;
    return tally;
  });
  for (const figure of filters.querySelectorAll("label small")) {
    const { name, value } = figure.parentElement.control;
    const counts = tallies.map((tally) => tally.get(`${name} ${value}`)).filter(Boolean);
    figure.textContent = counts.map(number).join(" + ") || "0";
  }
  onlyNote.hidden = !among;
}

// Scrolls only the claim's own pane.
function aim(row, frames = 30, still = 0) {
  if (!outlined.includes(row.id)) return;
  const pane = row.closest(".claims");
  const [box, frame] = [row, pane].map((element) => element.getBoundingClientRect());
  const from = pane.scrollTop;
  pane.scrollTop += box.top - frame.top - Math.max(0, (frame.height - box.height) / 3);
  // Claims get their true height only as they come into view, so aim until nothing moves.
  still = Math.abs(pane.scrollTop - from) < 2 ? still + 1 : 0;
  if (frames && still < 4) requestAnimationFrame(() => aim(row, frames - 1, still));
}

// A view is what the panes show. Each entry of the browser's history keeps its own.
const currentView = () => ({ tag: chosen("tag"), genre: chosen("genre"), words: search.value, outlined, only });

function show(view, staying = null) {
  ({ outlined = [], only = null } = view);
  for (const input of filters.querySelectorAll("[type=radio]")) input.checked = input.value === (view[input.name] ?? "");
  search.value = view.words ?? "";
  applyFilters();
  for (const id of outlined) if (id !== staying) aim(document.getElementById(id));
}

function restore() {
  const id = location.hash.slice(1);
  const isClaim = document.getElementById(id)?.matches(".claims li");
  const view = history.state ?? { outlined: isClaim ? [id] : [] };
  // A page that was written again may lack the claims of a view from before.
  show((view.outlined ?? []).every((each) => document.getElementById(each)) ? view : {});
}

function viewFor(link) {
  if (link.dataset.genre) return { genre: link.dataset.genre };
  if (link.dataset.claims) return { only: link.dataset.claims.split(" ") };
  const from = link.closest(".claims li");
  if (from) return { ...currentView(), outlined: [link.hash.slice(1), from.id] };
  const quotes = link.closest("[data-finding]")?.querySelectorAll(".quote a") ?? [link];
  return { outlined: [...quotes].map((each) => each.hash.slice(1)) };
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#before-"], a[href^="#after-"], a[data-genre]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const from = link.closest(".claims li");
  history.replaceState(currentView(), "");
  history.pushState(viewFor(link), "", link.hash);
  show(history.state, from?.id);
  const target = document.getElementById(link.hash.slice(1));
  if (!from) (link.dataset.genre ? target : both).scrollIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
});

filters.addEventListener("input", () => {
  outlined = [];
  applyFilters();
});
onlyNote.querySelector("button").addEventListener("click", () => show({}));
addEventListener("popstate", (event) => {
  // A plain link within the page makes an entry without a view, and leaves the panes as they are.
  if (event.state || /^#(before|after)-/.test(location.hash)) restore();
});
filters.hidden = false;
both.classList.add("scripted");
restore();
