// Makes the table's rows, and the cards of an opened building's facades.

const collator = new Intl.Collator("en", { numeric: true });

/** Returns rows in the order of a column. `sign` is 1 for ascending. Empty cells go last either way. */
function sortedBy(rows, name, sign) {
  const compare = columnOf(name).isNumber ? (first, second) => first - second : collator.compare;
  const isEmpty = (row) => row[name] === null || row[name] === "";
  return [...rows].sort((first, second) => isEmpty(first) - isEmpty(second) || sign * compare(first[name], second[name]));
}

function headingRow(names, order, onSort) {
  const row = element("tr", {}, element("th", { ariaLabel: "Picture" }));
  for (const name of names) {
    const column = columnOf(name);
    const button = element("button", { className: "plain", title: column.meaning, onclick: () => onSort(name) }, column.label);
    const heading = element("th", { className: column.isNumber ? "number" : "" }, button);
    if (name === order.name) heading.ariaSort = order.sign > 0 ? "ascending" : "descending";
    row.append(heading);
  }
  return row;
}

function cell(row, name) {
  if (name === "building") {
    return element("td", { className: "name" }, element("button", { className: "plain" }, row.building), element("small", {}, row.input));
  }
  const made = element("td", { className: columnOf(name).isNumber ? "number" : "" }, shown(row, name));
  made.classList.toggle("unknown", row[name] === null);
  made.classList.toggle("warning", name === "status" && row.status !== "measured");
  if (name === "window_ratio" && row.window_ratio !== null) made.append(bar(row.window_ratio));
  return made;
}

function tableRow(row, pictured, names, onClick) {
  const cells = names.map((name) => cell(row, name));
  return element("tr", { className: "row", onclick: onClick }, element("td", {}, drawFacade(pictured)), ...cells);
}

function facadeRows(facade, names, listed) {
  return [tableRow(facade, facade, names, () => openViewer(facade, listed))];
}

/** Returns a building's row, and that of its facades if it is open. It shows the facade with the most windows. */
function buildingRows(building, names) {
  const pictured = sortedBy(largestFirst(building), "window_count", -1)[0];
  const row = tableRow(building, pictured, names, () => {
    building.isOpen = !building.isOpen;
    button.ariaExpanded = building.isOpen;
    if (building.isOpen) row.after(cardsRow(building, names));
    else row.nextSibling.remove();
  });
  const button = row.querySelector("button");
  button.ariaExpanded = Boolean(building.isOpen);
  return building.isOpen ? [row, cardsRow(building, names)] : [row];
}

function cardsRow(building, names) {
  const own = largestFirst(building);
  const slivers = own.filter((facade) => facade.isSliver);
  const content = element("td", { colSpan: names.length + 1 }, cards(own.filter((facade) => !facade.isSliver)));
  if (slivers.length) {
    const folded = element("details", {}, element("summary", {}, `${counted(slivers.length, "sliver")}, without openings`));
    folded.addEventListener("toggle", () => folded.append(cards(slivers)), { once: true });
    content.append(folded);
  }
  return element("tr", { className: "building-facades" }, content);
}

function cards(someFacades) {
  return element("div", { className: "cards" }, ...someFacades.map((facade) => card(facade, someFacades)));
}

function card(facade, among) {
  const listed = (names) => usedColumns(names, [facade]).map((name) => shown(facade, name));
  const title = element("b", {}, [`Wall ${facade.facade}`, ...listed(["azimuth"])].join(" · "));
  const extent = element("small", {}, [...listed(["area_m2"]), `${shown(facade, "visible_share")} seen`].join(", "));
  const result =
    facade.status === "measured"
      ? element("small", {}, `${counted(facade.window_count, "window")}, ratio ${shown(facade, "window_ratio")}`)
      : element("small", { className: "warning" }, shown(facade, "status"));
  const made = element("button", { className: "card" }, drawFacade(facade), title, extent, result);
  made.addEventListener("click", () => openViewer(facade, among));
  return made;
}
