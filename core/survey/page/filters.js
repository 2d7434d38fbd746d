// The controls that choose which rows are listed.

const CHOICES = {
  direction: "Any direction",
  status: "Any status",
  facade_type: "Any type",
  colour: "Any colour",
  material: "Any material",
  checked: "Checked or not",
};
const CHOICE_WORDS = { ...STATUS_WORDS, true: "Checked", false: "Not checked" };
const SEARCHED_COLUMNS = ["building", "parent", "input", ...registerColumns];

const filters = document.getElementById("filters");

/** Makes the controls that suit some rows: a menu for each column in which they differ. The search stays. */
function makeFilters(rows) {
  const words = filters.elements.search?.value ?? "";
  const controls = [
    element("input", { type: "search", name: "search", value: words, placeholder: "Find a building", ariaLabel: "Find a building" }),
  ];
  for (const [name, anyOption] of Object.entries(CHOICES)) {
    const values = new Set(rows.map((row) => row[name]));
    if (values.size < 2) continue;
    const options = [...values].filter(Boolean).sort().map((value) => new Option(CHOICE_WORDS[value] ?? asWords(value), value));
    controls.push(element("select", { name, ariaLabel: anyOption }, new Option(anyOption, ""), ...options));
  }
  const percentField = (name, ariaLabel, placeholder) => element("input", { type: "number", min: 0, max: 100, name, ariaLabel, placeholder });
  const least = percentField("least", "Lowest window ratio", "0");
  const most = percentField("most", "Highest window ratio", "100");
  controls.push(element("span", {}, "Ratio ", least, " to ", most, " %"));
  const sliverCount = rows.filter((row) => row.isSliver).length;
  if (sliverCount) {
    controls.push(element("label", {}, element("input", { type: "checkbox", name: "slivers" }), ` Show ${counted(sliverCount, "sliver")}`));
  }
  filters.replaceChildren(...controls);
}

/** Returns the rows that pass the filters. Slivers are among them, since they count in the totals. */
function filtered(rows) {
  const { search, least, most, slivers, ...chosen } = Object.fromEntries(new FormData(filters));
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const choices = Object.entries(chosen).filter(([, value]) => value);
  const isInRange = (ratio) => ratio !== null && ratio >= least / 100 && (!most || ratio <= most / 100);
  return rows.filter(
    (row) =>
      choices.every(([name, value]) => row[name] === value) &&
      (!(least || most) || isInRange(row.window_ratio)) &&
      words.every((oneWord) => searchedText(row.owner ?? row).includes(oneWord)),
  );
}

function searchedText(building) {
  building.searchedText ??= SEARCHED_COLUMNS.map((name) => building[name]).join(" ").toLowerCase();
  return building.searchedText;
}

function showsSlivers() {
  return filters.elements.slivers?.checked ?? false;
}
