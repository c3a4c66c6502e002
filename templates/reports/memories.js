"use strict";
const filters = document.querySelector(".filters");
const search = filters.querySelector("[type=search]");
const panes = [...document.querySelectorAll(".pane")].map((pane) => ({
  counter: pane.querySelector("h3 small"),
  total: pane.querySelector("h3 small").textContent,
  sections: [...pane.querySelectorAll("section")].map((element) => ({
    element,
    claims: [...element.querySelectorAll("li")].map((row) => ({
      row,
      tags: row.dataset.tags.split(","),
      text: row.firstElementChild.textContent.toLowerCase(),
    })),
  })),
}));

function applyFilters() {
  const tag = filters.querySelector(":checked").value;
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { counter, total, sections } of panes) {
    let shown = 0;
    for (const { element, claims } of sections) {
      const earlier = shown;
      for (const { row, tags, text } of claims) {
        const matches = (!tag || tags.includes(tag)) && words.every((word) => text.includes(word));
        row.hidden = !matches;
        shown += matches;
      }
      element.hidden = shown === earlier;
    }
    counter.textContent = tag || words.length ? `${shown.toLocaleString("en")} of ${total}` : total;
  }
}

// Shows a claim even if a filter hides it, and scrolls only its own pane.
function reveal(row) {
  row.hidden = row.closest("section").hidden = false;
  row.classList.add("paired");
  const pane = row.closest(".claims");
  // Claims get their true height only as they come into view, so aim for a few frames.
  const aim = (frames) => {
    const [box, frame] = [row, pane].map((element) => element.getBoundingClientRect());
    pane.scrollTop += box.top - frame.top - Math.max(0, (frame.height - box.height) / 3);
    if (frames) requestAnimationFrame(() => aim(frames - 1));
  };
  aim(4);
}

const target = (link) => document.getElementById(link.hash.slice(1));

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#before-"], a[href^="#after-"]');
  if (!link) return;
  event.preventDefault();
  for (const row of document.querySelectorAll(".paired")) row.classList.remove("paired");
  const row = target(link);
  const from = link.closest(".claims li");
  const counterpart = row.querySelector("a");
  reveal(row);
  if (from) {
    from.classList.add("paired");
  } else {
    if (counterpart) reveal(target(counterpart));
    document.querySelector(".panes").scrollIntoView();
  }
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
});

filters.addEventListener("input", applyFilters);
filters.hidden = false;
