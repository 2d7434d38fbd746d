// Shows one facade large, with all its figures.

const VIEWER_COLUMNS = [
  "status", "azimuth", "area_m2", "visible_share", "window_ratio", "glass_area_m2", "estimated_glass_m2",
  "window_count", "door_count", "balcony_count", "storeys", "floor_ratios", "facade_type", "colour", "material",
  "checked", "surface_id", "parent", "input", ...registerColumns,
];

const viewer = document.getElementById("viewer");
/** The facades that the arrows step through, and the place of the one that is shown. */
const viewed = { facades: [], position: 0 };

function openViewer(facade, among) {
  viewed.facades = among;
  viewed.position = among.indexOf(facade);
  showViewed();
  viewer.showModal();
}

function stepViewer(step) {
  const count = viewed.facades.length;
  viewed.position = (viewed.position + step + count) % count;
  showViewed();
}

function showViewed() {
  const facade = viewed.facades[viewed.position];
  document.getElementById("viewer-title").textContent = `${facade.building}, wall ${facade.facade}`;
  document.getElementById("viewer-position").textContent =
    `${wholeNumber(viewed.position + 1)} of ${wholeNumber(viewed.facades.length)}`;
  document.getElementById("stage").replaceChildren(drawFacade(facade));
  const list = element("dl");
  for (const name of usedColumns(VIEWER_COLUMNS, [facade])) {
    const column = columnOf(name);
    list.append(element("dt", { title: column.meaning }, column.label), element("dd", {}, shown(facade, name)));
  }
  viewer.querySelector("aside").replaceChildren(drawPlan(facade), list);
}

document.getElementById("previous-facade").addEventListener("click", () => stepViewer(-1));
document.getElementById("next-facade").addEventListener("click", () => stepViewer(1));
document.getElementById("close-viewer").addEventListener("click", () => viewer.close());
viewer.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) stepViewer(step);
});
