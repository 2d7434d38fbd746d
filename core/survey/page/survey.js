// The survey's rows. Each has the columns of its CSV file as properties.

const figures = JSON.parse(document.getElementById("figures").textContent);
const registerColumns = figures.buildingColumns.filter((name) => name.startsWith(REGISTER_PREFIX));

function rowFrom(columns, cells) {
  const row = {};
  columns.forEach((name, index) => (row[name] = cells[index]));
  // The paper's preset and release 0.2.0 may name only one of the paper's six colours.
  row.colour = row.colour_name ?? row.wall_colour;
  return row;
}

/** Each building also has its `facades`, and each facade its `owner`. `index` is a row's place among its like. */
const buildings = figures.buildings.map((stored, index) => {
  const building = rowFrom(figures.buildingColumns, stored.cells);
  building.index = index;
  building.facades = stored.facades.map((cells, facadeIndex) => {
    const facade = rowFrom(figures.facadeColumns, cells);
    facade.index = facadeIndex;
    facade.owner = building;
    facade.isSliver = stored.slivers.includes(facadeIndex);
    facade.direction = facade.azimuth === null ? null : directionOf(facade.azimuth);
    return facade;
  });
  return building;
});
const facades = buildings.flatMap((building) => building.facades);

/** Returns those of some columns that are not empty, or "No", in all the rows. */
function usedColumns(names, rows) {
  return names.filter((name) => rows.some((row) => ![null, "", "false"].includes(row[name])));
}

/** Returns a building's facades, with the largest first. */
function largestFirst(building) {
  return [...building.facades].sort((first, second) => second.area_m2 - first.area_m2);
}

/** Returns a building's pictures and paths, or null while the browser has not read that far. */
function drawingOf(building) {
  const script = document.getElementById(`drawing-${building.index}`);
  if (script?.nextSibling) building.drawing ??= JSON.parse(script.textContent);
  return building.drawing ?? null;
}
