"use strict";
function openStep(hash) {
  const step = /^#step-\d+$/.test(hash) && document.querySelector(hash);
  if (step) step.open = true;
}
document.addEventListener("click", (event) => openStep(event.target.closest("a")?.getAttribute("href")));
openStep(location.hash);
