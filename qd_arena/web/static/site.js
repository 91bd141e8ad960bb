// Pages come whole from the server, which escapes all text. This only swaps the parts that changed.
const served = new Map();
const partsOf = (page) => [...page.querySelectorAll("main [data-part]:not([data-part] *)")];
for (const part of partsOf(document)) served.set(part.id, part.outerHTML);

function warn(text) {
  document.getElementById("offline")?.remove();
  if (!text) return;
  const note = Object.assign(document.createElement("p"), { id: "offline", className: "warning", role: "alert" });
  document.body.appendChild(note).textContent = text;
}

// Somebody is selecting text in it, typing, or choosing from a menu.
function isInUse(part) {
  const selection = getSelection();
  if (!selection.isCollapsed && selection.containsNode(part, true)) return true;
  return part.contains(document.activeElement) && document.activeElement.matches("input, select");
}

async function refresh() {
  const address = document.querySelector("[data-address]")?.dataset.address ?? location.href;
  const response = await fetch(address).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  if (!response?.ok) return warn(page.querySelector(".warning")?.textContent ?? "qd-arena view has stopped.");
  warn("");
  for (const fresh of partsOf(page)) {
    const old = document.getElementById(fresh.id);
    if (!old || served.get(fresh.id) === fresh.outerHTML || isInUse(old)) continue;
    served.set(fresh.id, fresh.outerHTML);
    const hadFocus = old.contains(document.activeElement);
    const scrolled = [...old.querySelectorAll(".scroll")].map((each) => each.scrollLeft);
    for (const open of old.querySelectorAll("details[id][open]")) page.getElementById(open.id)?.setAttribute("open", "");
    old.replaceWith(fresh);
    fresh.querySelectorAll(".scroll").forEach((each, place) => (each.scrollLeft = scrolled[place] ?? 0));
    if (hadFocus) fresh.focus({ preventScroll: true });
  }
}

function keepUp() {
  const pause = Number(document.querySelector("[data-refresh]")?.dataset.refresh);
  if (pause) setTimeout(() => (document.hidden ? keepUp() : refresh().finally(keepUp)), pause);
}

// Triage. Decisions are sent in turn, and the keyboard need not wait for them.
const cases = () => [...document.querySelectorAll(".case")];
let sending = Promise.resolve();

function moveTo(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function decide(button) {
  const { form } = button;
  const card = form.closest(".case");
  const body = JSON.stringify({
    run: document.getElementById("standing").dataset.run,
    id: form.dataset.id,
    decision: button.value || null,
    note: form.note.value,
    until: form.until.value || null,
  });
  const complain = (text) => {
    const now = document.getElementById(card.id);
    now.querySelector("[role='alert']").textContent = `Not saved. ${text}`;
    moveTo(now);
  };
  if (form.until.validity.badInput) return complain("The date is not whole.");
  const later = cases().slice(cases().indexOf(card) + 1);
  moveTo((button.value && later.find((each) => "open" in each.dataset)) || card);
  sending = sending.then(async () => {
    const response = await fetch("decide", { method: "POST", body }).catch(() => null);
    if (!response?.ok) return complain((await response?.text()) ?? "qd-arena view has stopped.");
    served.delete(card.id);
    await refresh();
  });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".decide button");
  if (button) decide(button);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !cases().length) return;
  const card = event.target.closest(".case");
  if (event.target.matches("input")) {
    if (["Enter", "Escape"].includes(event.key)) moveTo(card);
    return;
  }
  const step = { j: 1, k: -1 }[event.key];
  const button = [...(card?.querySelectorAll("[data-key]") ?? [])].find((each) => each.dataset.key === event.key);
  if (step) moveTo(card ? cases()[cases().indexOf(card) + step] : cases()[0]);
  else if (event.key === "n") card?.querySelector("[name='note']")?.focus();
  else if (!button) return;
  else if (!event.repeat) decide(button);
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "compare") location.href = `diff?${new URLSearchParams(new FormData(event.target))}`;
});

if (!location.hash) document.querySelector(".case[data-open]")?.focus({ preventScroll: true });
keepUp();
