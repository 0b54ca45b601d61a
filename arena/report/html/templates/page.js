"use strict";
// Sorting, the theme, and the read-out of a heat map.

(function theme() {
  const root = document.documentElement;
  const KEY = "arena-theme";
  // A browser may refuse storage to a file. The choice then lasts as long as the page.
  try {
    const kept = localStorage.getItem(KEY);
    if (kept === "dark" || kept === "light") root.dataset.theme = kept;
  } catch {}
  document.getElementById("theme").addEventListener("click", () => {
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
    try {
      localStorage.setItem(KEY, root.dataset.theme);
    } catch {}
  });
})();

function sortBy(header, order) {
  const body = header.closest("table").tBodies[0];
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  const sign = order === "ascending" ? 1 : -1;
  const rows = [...body.rows].sort((...pair) => {
    const [a, b] = pair.map((row) => row.cells[header.cellIndex]);
    if (a.dataset.value === undefined) {
      return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    }
    const [x, y] = [Number(a.dataset.value), Number(b.dataset.value)];
    // A figure that is missing goes last, whichever way the rest are sorted.
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
  });
  body.append(...rows);
}

addEventListener("click", ({ target }) => {
  const header = target.closest(".sortable thead th");
  if (!header) return;
  const reversed = { ascending: "descending", descending: "ascending" };
  sortBy(header, reversed[header.getAttribute("aria-sort")] ?? header.dataset.first ?? "ascending");
});

const ARROW_STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

for (const map of document.querySelectorAll(".heat")) {
  function readOut({ target }) {
    if (!target.matches("tbody td")) return;
    const row = target.parentElement.cells[0].title;
    const column = map.rows[0].cells[target.cellIndex].title;
    map.closest("figure").querySelector("output").value = `${row} against ${column}: ${target.title || "no games"}`;
  }
  map.addEventListener("pointerover", readOut);
  map.addEventListener("focusin", readOut);
  // One cell at a time is a stop for Tab, however many there are.
  map.querySelector("tbody td").tabIndex = 0;
  map.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!ARROW_STEPS[key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [down, across] = ARROW_STEPS[key];
    const next = map.rows[target.parentElement.rowIndex + down]?.cells[target.cellIndex + across];
    if (!next?.matches("tbody td")) return;
    next.tabIndex = 0;
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
    target.removeAttribute("tabindex");
  });
}

function openLinkedBot() {
  document.getElementById(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");
}
addEventListener("hashchange", openLinkedBot);
openLinkedBot();
