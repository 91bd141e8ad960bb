"use strict";

// A link may lead into something that is folded.
function unfold(target) {
  for (let at = target; at; at = at.parentElement) {
    if (at.tagName === "DETAILS") Object.assign(at, { open: true, hidden: false });
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) unfold(document.getElementById(link.getAttribute("href").slice(1)));
});

addEventListener("DOMContentLoaded", () => {
  const target = document.getElementById(location.hash.slice(1));
  unfold(target);
  target?.scrollIntoView();
});
