"use strict";
const picker = document.querySelector("#step-picker");

function openStep(hash) {
  const step = /^#step-\d+$/.test(hash) && document.querySelector(hash);
  if (!step) return;
  step.open = true;
  picker.value = hash;
}

// A step opens before the browser scrolls to it, and also if the address stays the same.
document.addEventListener("click", (event) => openStep(event.target.closest("a")?.getAttribute("href")));
addEventListener("hashchange", () => openStep(location.hash));
if (picker) {
  picker.addEventListener("change", () => {
    openStep(picker.value);
    if (picker.value) location.assign(picker.value);
  });
  picker.closest("p").hidden = false;
}
openStep(location.hash);
