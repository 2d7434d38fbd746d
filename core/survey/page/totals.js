// Sums up the rows that the filters leave.

/** Returns the sum of the known values, or null if there is none. */
function sumOf(rows, valueOf) {
  let sum = null;
  for (const row of rows) {
    const value = valueOf(row);
    if (value !== null) sum += value;
  }
  return sum;
}

/** Returns the mean of a column by the facades' areas. Where none has an area, as in pictures, they weigh the same. */
function meanOf(someFacades, name) {
  const known = someFacades.filter((facade) => facade[name] !== null);
  const hasAreas = known.some((facade) => facade.area_m2 !== null);
  const weightOf = (facade) => (hasAreas ? facade.area_m2 : 1);
  const weight = sumOf(known, weightOf);
  return weight ? sumOf(known, (facade) => facade[name] * weightOf(facade)) / weight : null;
}

const shownOr = (value, show) => (value === null ? UNKNOWN : show(value));

function tile(id, title, value, note) {
  return element("div", { id }, element("h2", {}, title), element("strong", {}, value), element("small", {}, note));
}

function directionsTile(someFacades) {
  const ratios = DIRECTIONS.map((direction) =>
    meanOf(someFacades.filter((facade) => facade.direction === direction), "window_ratio"),
  );
  const highest = Math.max(...ratios) || 1;
  const lines = DIRECTIONS.map((direction, index) =>
    element("div", {}, asWords(direction), bar(ratios[index] / highest), element("span", { className: "number" }, shownOr(ratios[index], asPercent))),
  );
  return element("div", { id: "directions" }, element("h2", {}, "Window ratio by direction"), ...lines);
}

/** Shows the totals of some rows, which are buildings or facades, and have these facades. */
function showTotals(rows, someFacades) {
  const buildingCount = new Set(someFacades.map((facade) => facade.owner)).size;
  const area = sumOf(someFacades, (facade) => facade.area_m2);
  const seenArea = sumOf(someFacades, (facade) => (facade.status === "measured" ? facade.area_m2 * facade.visible_share : 0));
  const glass = sumOf(rows, (row) => row.glass_area_m2);
  const estimatedGlass = sumOf(rows, (row) => row.estimated_glass_m2);
  const windowCount = sumOf(someFacades, (facade) => facade.window_count);
  const ratio = meanOf(someFacades, "window_ratio");
  // Only a building's estimate covers its walls that have no figures at all.
  const where = rows[0]?.owner ? " on the measured walls" : "";
  const tiles = [
    tile("total-buildings", "Buildings", wholeNumber(buildingCount), `with ${counted(someFacades.length, "facade")}`),
    tile("total-ratio", "Window ratio", shownOr(ratio, asPercent), `${counted(windowCount ?? 0, "window")} seen`),
  ];
  // A survey of pictures has no areas and no directions.
  if (area) {
    tiles.push(
      tile("total-wall", "Wall area", asArea(area), `${asWholePercent(seenArea / area)} of it seen`),
      tile("total-glass", "Glass seen", shownOr(glass, asArea), `${shownOr(estimatedGlass, asArea)} more estimated${where}`),
      directionsTile(someFacades),
    );
  }
  document.getElementById("totals").replaceChildren(...tiles);
}
