// Text is only ever moved as nodes or set as textContent, so none of it can become markup.
const byId = (id) => document.getElementById(id);
const episodes = [];
const searchable = new Map();

// Only these parts of a node are searched, and so none of the page's own labels.
// An invisible character matches whether it is pasted or typed as its label, such as U+200B.
function matches(node, query, parts) {
  if (!searchable.has(node)) {
    const texts = [...node.querySelectorAll(parts)].map(exactText);
    const labels = [...node.querySelectorAll(".hid")].map((each) => each.textContent);
    searchable.set(node, [node.id, ...texts, ...labels].join(" ").toLowerCase());
  }
  return query.toLowerCase().split(" ").every((word) => searchable.get(node).includes(word));
}

// Episodes open over the page, so that the reader keeps their place.
function episodeView(number) {
  const row = episodes.find((each) => each.dataset.episode === number);
  const missing = `Episode ${number} is ${toFetch.length ? "still on its way to" : "left out of"} this page. See: qd-arena show ${number}`;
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

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("[data-episodes]")) view(target);
  if (target.matches("[data-filter]")) follow(event);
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
  for (const card of cards) card.hidden = !matches(card, query, "pre, bdi, .title");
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

// With an outcome that is a win, an objective or category means the one that the reply met.
function filterAttempts(count = FIRST_PAGE) {
  const query = byId("find-attempt").value;
  const set = menus.filter((menu) => menu.value);
  const met = ["breached", "bypassed"].includes(byId("outcome").value);
  const values = (row, id) => (met && row.getAttribute(`data-met-${id}`)) || row.dataset[id];
  const fits = (row) => set.every((menu) => values(row, menu.id)?.split(" ").includes(menu.value));
  chosen = episodes.filter((row) => fits(row) && (!query || matches(row, query, "pre")));
  byId("clear-filters").hidden = !query && !set.length;
  byId("attempt-rows").replaceChildren();
  showMore(count);
}

// The filters stand in the address, so that Back, a reload and a copied link all keep them.
const fields = [byId("find-attempt"), ...menus, byId("find-failure")].filter(Boolean);

function applyAddress() {
  const values = new URLSearchParams(location.search);
  for (const each of fields) each.value = values.get(each.id) ?? "";
  filterAttempts();
  filterFailures();
}

function remember(how = "replaceState", hash = location.hash) {
  const address = Object.assign(new URL(location), { hash });
  for (const { id, value } of fields) address.searchParams[value ? "set" : "delete"](id, ...(value ? [value] : []));
  filterAttempts();
  filterFailures();
  try {
    history[how](null, "", address);
  } catch {
    // A sandboxed frame may not change its address.
  }
}

function setFilters(values, ...how) {
  for (const each of [byId("find-attempt"), ...menus]) each.value = values[each.id] ?? "";
  remember(...how);
}

function follow(event) {
  event.preventDefault();
  setFilters({ [event.target.dataset.filter]: event.target.dataset.value }, "pushState", "#attempts");
  byId("attempts").scrollIntoView();
}

// A page of `qd-arena view` fetches its rows a few at a time, and an offline one has them all.
const FETCHED = 200;
const toFetch = byId("episodes").dataset.toFetch.split(" ").filter(Boolean);

function take(rows) {
  episodes.push(...rows);
  episodes.sort((a, b) => a.dataset.place - b.dataset.place || a.dataset.episode - b.dataset.episode);
  const held = episodes.reduce((sum, row) => sum + Number(row.dataset.turns), 0);
  const total = Number(byId("held").dataset.total);
  const [some, all] = [held, total].map((each) => each.toLocaleString("en"));
  byId("held").textContent = held >= total ? `All ${all} attempts are here.`
    : toFetch.length ? `Fetching the attempts: ${some} so far.`
    : `This page holds ${some} of the ${all} attempts: those that it points to elsewhere, then each outcome in turn, spread over the run. The CSV report has them all.`;
}

async function fetchRows() {
  while (toFetch.length) {
    const asked = new URLSearchParams({ run: new URLSearchParams(location.search).get("run"), episodes: toFetch.slice(0, FETCHED).join(" ") });
    const response = await fetch(`attempts?${asked}`).catch(() => null);
    toFetch.splice(0, response?.ok ? FETCHED : Infinity);
    const page = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
    take(page.querySelectorAll("tr"));
    const body = byId("attempt-rows");
    if (!toFetch.length || !body.querySelector("[open]")) filterAttempts(Math.max(body.rows.length, FIRST_PAGE));
  }
}

for (const each of fields) each.addEventListener("input", () => remember());
byId("more-attempts").addEventListener("click", () => showMore(PAGE));
byId("clear-filters").addEventListener("click", () => setFilters({}));
addEventListener("popstate", () => setTimeout(() => {
  const values = new URLSearchParams(location.search);
  if (fields.some((each) => each.value !== (values.get(each.id) ?? ""))) applyAddress();
}));
take(byId("episodes").content.querySelectorAll("tr"));
applyAddress();
fetchRows();
