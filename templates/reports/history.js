"use strict";
const picker = document.querySelector("#step-picker");

function openStep(hash) {
  const step = /^#step-\d+$/.test(hash) && document.querySelector(hash);
  if (!step) return;
  step.open = true;
  picker.value = hash;
  step.scrollIntoView();
}

// A link to the step that is already in the address changes no hash.
document.addEventListener("click", (event) => openStep(event.target.closest("a")?.getAttribute("href")));
addEventListener("hashchange", () => openStep(location.hash));
if (picker) {
  picker.addEventListener("change", () => picker.value && location.assign(picker.value));
  picker.closest("p").hidden = false;
}
openStep(location.hash);
