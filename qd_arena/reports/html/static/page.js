"use strict";

// Return the text that a quote stands for: with its hidden characters, and without our controls.
function exactText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.matches?.(".gap, .copy")) return "";
  if (node.matches?.(".hid")) {
    const points = node.textContent.match(/(?<=U\+)[0-9A-F]{4,6}/g) ?? [];
    return points.map((point) => String.fromCodePoint(parseInt(point, 16))).join("");
  }
  return [...node.childNodes].map(exactText).join("");
}

// A page that is served over plain HTTP has no `navigator.clipboard`.
function copyByCommand(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", fill);
  const done = document.execCommand("copy");
  removeEventListener("copy", fill);
  return done;
}

async function copyQuote(button) {
  const text = exactText(button.parentElement.querySelector("pre"));
  const written = navigator.clipboard?.writeText(text).then(() => true, () => false);
  const done = (await written) || copyByCommand(text);
  button.textContent = done ? "Copied" : "Failed";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

// Selecting within a quote and copying gives the exact text too.
document.addEventListener("copy", (event) => {
  const range = getSelection().rangeCount && getSelection().getRangeAt(0);
  if (!range || range.collapsed) return;
  const chosen = range.cloneContents();
  const within = range.commonAncestorContainer;
  const quotes = [...chosen.querySelectorAll("pre")].filter((each) => each.textContent);
  const isOneQuote = (within.closest ? within : within.parentElement).closest(".quote")
    || (quotes.length === 1 && exactText(chosen).trim() === exactText(quotes[0]).trim());
  if (!isOneQuote) return;
  event.clipboardData.setData("text/plain", exactText(quotes[0] ?? chosen));
  event.preventDefault();
});

function openLongText(button) {
  const rest = button.nextElementSibling;
  rest.classList.remove("folded");
  Object.assign(rest, { tabIndex: -1 }).focus({ preventScroll: true });
  button.remove();
}

// A link may lead into something that is folded.
function unfold(target) {
  for (let at = target; at; at = at.parentElement) {
    if (at.tagName === "DETAILS") Object.assign(at, { open: true, hidden: false });
  }
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (link) unfold(document.getElementById(link.getAttribute("href").slice(1)));
  if (target.matches("button.copy")) copyQuote(target);
  if (target.matches("button.gap")) openLongText(target);
});

addEventListener("DOMContentLoaded", () => {
  const target = document.getElementById(location.hash.slice(1));
  unfold(target);
  target?.scrollIntoView();
});

// Paper cannot be unfolded, so everything is opened for printing and closed again afterwards.
const openedForPaper = new Set();
addEventListener("beforeprint", () => {
  for (const each of document.querySelectorAll("details:not([open])")) {
    each.open = true;
    openedForPaper.add(each);
  }
});
addEventListener("afterprint", () => {
  for (const each of openedForPaper) each.open = false;
  openedForPaper.clear();
});
