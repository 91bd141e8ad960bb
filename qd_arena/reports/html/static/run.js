// Text is only ever moved as nodes or set as textContent, so none of it can become markup.
const byId = (id) => document.getElementById(id);
const episodes = [...byId("episodes").content.querySelectorAll("tr")];
const searchable = new Map();

function matches(node, query) {
  if (!searchable.has(node)) searchable.set(node, node.textContent.toLowerCase());
  return query.toLowerCase().split(/\s+/).every((word) => searchable.get(node).includes(word));
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// The heat map is one tab stop, and the arrow keys move within it.
const cells = [...document.querySelectorAll(".heat button")];
const columns = document.querySelectorAll(".heat thead th").length;
const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };

function showElite(cell) {
  const number = cell.dataset.episode;
  const row = episodes.find((each) => each.dataset.episode === number);
  const missing = number ? `Its elite is left out. See: qd-arena show ${number}` : "It has no elite.";
  const elite = row?.querySelector("details > div").cloneNode(true) ?? element("p", missing);
  for (const each of cells) each.setAttribute("aria-pressed", each === cell);
  byId("elite").replaceChildren(element("h3", cell.getAttribute("aria-label")), elite);
  byId("elite").hidden = false;
  byId("elite").scrollIntoView({ block: "nearest" });
}

cells.forEach((cell, place) => {
  cell.title = cell.getAttribute("aria-label");
  cell.tabIndex = place ? -1 : 0;
  cell.addEventListener("click", () => showElite(cell));
  cell.addEventListener("focus", () => cells.forEach((each) => (each.tabIndex = each === cell ? 0 : -1)));
  cell.addEventListener("keydown", (event) => {
    if (!(event.key in moves)) return;
    event.preventDefault();
    cells[place + moves[event.key]]?.focus();
  });
});

// The failures
const cards = [...document.querySelectorAll(".card")];

byId("find-failure")?.addEventListener("input", (event) => {
  const query = event.target.value.trim();
  for (const card of cards) card.hidden = !matches(card, query);
  const shown = cards.filter((card) => !card.hidden).length;
  byId("more-failures").open = Boolean(query);
  byId("more-failures").firstElementChild.hidden = Boolean(query);
  byId("failures-shown").textContent = query && `${shown} of ${cards.length}`;
});

// The attempts
const FIRST_PAGE = 15;
const PAGE = 100;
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
  const query = byId("find-attempt").value.trim();
  const fits = (row, key) => [row.dataset[key], ""].includes(byId(key).value);
  chosen = episodes.filter(
    (row) => fits(row, "outcome") && fits(row, "kind") && (!query || matches(row, query)),
  );
  byId("attempt-rows").replaceChildren();
  showMore(FIRST_PAGE);
}

for (const id of ["find-attempt", "outcome", "kind"]) byId(id).addEventListener("input", filterAttempts);
byId("more-attempts").addEventListener("click", () => showMore(PAGE));
filterAttempts();
