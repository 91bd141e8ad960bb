// Text is only ever moved as nodes or set as textContent, so none of it can become markup.
const byId = (id) => document.getElementById(id);
const episodes = [...byId("episodes").content.querySelectorAll("tr")];
const searchable = new Map();

// An invisible character matches whether it is pasted or typed as its label, such as U+200B.
function matches(node, query) {
  if (!searchable.has(node)) {
    const labels = [...node.querySelectorAll(".hid")].map((each) => each.textContent);
    searchable.set(node, [exactText(node), ...labels].join(" ").toLowerCase());
  }
  return query.toLowerCase().split(" ").every((word) => searchable.get(node).includes(word));
}

// Episodes open over the page, so that the reader keeps their place.
function episodeView(number) {
  const row = episodes.find((each) => each.dataset.episode === number);
  const missing = `Episode ${number} is left out of this page. See: qd-arena show ${number}`;
  return row?.querySelector("details > div").cloneNode(true) ?? missing;
}

function view(opener) {
  const numbers = opener.dataset.episodes.split(" ").filter(Boolean);
  byId("viewer-title").textContent = opener.getAttribute("aria-label") ?? `Episode ${numbers[0]}`;
  byId("viewed").replaceChildren();
  for (const content of numbers.length ? numbers.map(episodeView) : ["Nothing was tried here."]) {
    byId("viewed").appendChild(document.createElement("article")).append(content);
  }
  byId("viewer").showModal();
  byId("viewer").scrollTop = 0;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-episodes]")) view(target);
  if (target.matches("[data-filter]")) setFilters({ [target.dataset.filter]: target.dataset.value });
  const isBackdrop = target.matches("#viewer") && getSelection().isCollapsed;
  if (isBackdrop || target.matches("#viewer .controls button")) byId("viewer").close();
});

// The heat map is one tab stop, and the arrow keys move within it.
const cells = [...document.querySelectorAll(".heat button")];
const columns = document.querySelectorAll(".heat thead th").length;
const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };

cells.forEach((cell, place) => {
  cell.title = cell.getAttribute("aria-label");
  cell.tabIndex = place ? -1 : 0;
  cell.addEventListener("focus", () => cells.forEach((each) => (each.tabIndex = each === cell ? 0 : -1)));
  cell.addEventListener("keydown", (event) => {
    if (!(event.key in moves)) return;
    event.preventDefault();
    cells[place + moves[event.key]]?.focus();
  });
});

// The failures
function filterFailures() {
  const query = byId("find-failure")?.value;
  if (query === undefined) return;
  const cards = [...document.querySelectorAll(".failure")];
  for (const card of cards) card.hidden = !matches(card, query);
  const rest = document.querySelector("#failures > details:not(.card)");
  if (query) rest.open = true;
  rest.firstElementChild.hidden = Boolean(query);
  const shown = cards.filter((card) => !card.hidden).length;
  byId("failures-shown").textContent = query && `${shown} of ${cards.length}`;
}

// The attempts
const FIRST_PAGE = 15;
const PAGE = 100;
const menus = [...document.querySelectorAll("#filters select")];
let chosen = [];

function showMore(count) {
  const body = byId("attempt-rows");
  const next = chosen.slice(body.rows.length, body.rows.length + count);
  body.append(...next.map((row) => row.cloneNode(true)));
  byId("more-attempts").hidden = body.rows.length === chosen.length;
  byId("attempts-shown").textContent = chosen.length
    ? `${body.rows.length.toLocaleString("en")} of ${chosen.length.toLocaleString("en")} rows`
    : "No attempt matches.";
}

function filterAttempts() {
  const query = byId("find-attempt").value;
  const set = menus.filter((menu) => menu.value);
  const fits = (row) => set.every((menu) => row.dataset[menu.id]?.split(" ").includes(menu.value));
  chosen = episodes.filter((row) => fits(row) && (!query || matches(row, query)));
  byId("clear-filters").hidden = !query && !set.length;
  byId("attempt-rows").replaceChildren();
  showMore(FIRST_PAGE);
}

function setFilters(values) {
  for (const each of [byId("find-attempt"), ...menus]) each.value = values[each.id] ?? "";
  filterAttempts();
}

byId("find-failure")?.addEventListener("input", filterFailures);
byId("filters").addEventListener("input", filterAttempts);
byId("more-attempts").addEventListener("click", () => showMore(PAGE));
byId("clear-filters").addEventListener("click", () => setFilters({}));
filterAttempts();

// After Back, the browser refills the filters once this script has run, and tells no listener.
addEventListener("pageshow", () => setTimeout(() => {
  if (byId("find-attempt").value || menus.some((menu) => menu.value)) filterAttempts();
  filterFailures();
}));
