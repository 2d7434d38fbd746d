// Lists the buildings or the facades, a page at a time.

/** Only so many rows are ever in the document, which keeps it quick for a survey of any size. */
const PAGE_LENGTH = 50;
const SHARED_COLUMNS = ["glass_area_m2", "estimated_glass_m2", "window_count", "storeys", "facade_type", "colour", "material", "checked"];
const DIRECTION_COLUMNS = DIRECTIONS.map((direction) => `window_ratio_${direction}`);
const LISTS = {
  buildings: {
    rows: buildings,
    noun: "building",
    makeRows: buildingRows,
    columns: usedColumns(["wall_area_m2", "visible_share", "window_ratio", ...DIRECTION_COLUMNS, ...SHARED_COLUMNS], buildings),
  },
  facades: {
    rows: facades,
    noun: "facade",
    makeRows: facadeRows,
    columns: usedColumns(["facade", "azimuth", "area_m2", "status", "visible_share", "window_ratio", ...SHARED_COLUMNS], facades),
  },
};

const table = document.getElementById("rows");
const state = { list: LISTS.buildings, order: {}, listed: [], page: 0 };

function chooseList(name) {
  for (const button of document.querySelectorAll("[data-list]")) button.ariaPressed = button.dataset.list === name;
  state.list = LISTS[name];
  state.order = {};
  makeFilters(state.list.rows);
  update();
}

/** Sorts by a column, or the other way if the list already is. Figures start with the highest. */
function sortBy(name) {
  const firstSign = columnOf(name).isNumber ? -1 : 1;
  state.order = { name, sign: name === state.order.name ? -state.order.sign : firstSign };
  update();
  table.querySelector("[aria-sort] button").focus();
}

/** Applies the filters and the order, and shows the totals and the first page. */
function update() {
  const rows = filtered(state.list.rows);
  showTotals(rows, rows.flatMap((row) => row.facades ?? row));
  const unfolded = showsSlivers() ? rows : rows.filter((row) => !row.isSliver);
  state.listed = state.order.name ? sortedBy(unfolded, state.order.name, state.order.sign) : unfolded;
  turnTo(0);
}

function turnTo(page) {
  state.page = page;
  showPage();
  document.getElementById("scroller").scrollTop = 0;
}

function showPage() {
  const { list, listed } = state;
  const names = ["building", ...list.columns, ...registerColumns];
  const start = state.page * PAGE_LENGTH;
  const end = Math.min(start + PAGE_LENGTH, listed.length);
  table.tHead.replaceChildren(headingRow(names, state.order, sortBy));
  table.tBodies[0].replaceChildren(...listed.slice(start, end).flatMap((row) => list.makeRows(row, names, listed)));
  document.getElementById("range").textContent = listed.length
    ? `${wholeNumber(start + 1)} to ${wholeNumber(end)} of ${counted(listed.length, list.noun)}`
    : `No ${list.noun} matches.`;
  document.getElementById("previous-page").disabled = start === 0;
  document.getElementById("next-page").disabled = end === listed.length;
}

/** Says what the page lacks, or else how to use it. */
function showScope() {
  const warnings = figures.unfinishedInputs.map((name) => `The survey of ${name} is not finished; run the command again.`);
  if (buildings.length < figures.buildingCount) {
    warnings.push(
      `This page and its totals cover the first ${wholeNumber(buildings.length)} of ${counted(figures.buildingCount, "building")}.`,
      "buildings.csv, facades.csv and facades.gpkg have them all.",
    );
  }
  const scope = document.getElementById("scope");
  scope.classList.toggle("warning", warnings.length > 0);
  scope.textContent = warnings.join(" ") || "Click a building for its facades, and a facade to see what was found on it.";
}

for (const button of document.querySelectorAll("[data-list]")) button.addEventListener("click", () => chooseList(button.dataset.list));
document.getElementById("previous-page").addEventListener("click", () => turnTo(state.page - 1));
document.getElementById("next-page").addEventListener("click", () => turnTo(state.page + 1));
filters.addEventListener("input", update);
filters.addEventListener("submit", (event) => event.preventDefault());
// The pictures follow this script in the file.
document.addEventListener("DOMContentLoaded", () => {
  showPage();
  if (viewer.open) showViewed();
});
showScope();
chooseList("buildings");
