// Draws a facade with its openings and hidden parts, and its place on its building's plan.

/** From the bottom up. */
const OPENING_KINDS = ["balcony", "door", "inferred", "window"];
let clipCount = 0;

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Returns an element that shows a facade, at whatever size the style gives it. */
function drawFacade(facade) {
  const drawing = drawingOf(facade.owner)?.facades[facade.index];
  if (!drawing) return element("div", { className: "drawing" }, "…");
  const address = `data:image/jpeg;base64,${drawing.picture}`;
  if (!drawing.size && !drawing.picture) return element("div", { className: "drawing" }, "No picture");
  if (!drawing.size) return element("img", { className: "drawing", src: address, alt: "The facade" });

  const [width, height] = drawing.size;
  const { paths } = drawing;
  const svg = svgElement("svg", { class: "drawing", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The facade" });
  // The picture and the hidden parts reach beyond a gable.
  const id = `clip-${clipCount++}`;
  const clipped = { "clip-path": `url(#${id})` };
  const edge = paths.wall ?? `M0 0H${width}V${height}H0Z`;
  svg.append(svgElement("clipPath", { id }, svgElement("path", { d: edge, "clip-rule": "evenodd" })));
  if (drawing.picture) svg.append(svgElement("image", { href: address, width, height, preserveAspectRatio: "none", ...clipped }));
  else svg.append(svgElement("path", { class: "wall", d: edge }));
  if (paths.hidden) svg.append(svgElement("path", { class: "hidden", d: paths.hidden, ...clipped }));
  for (const kind of OPENING_KINDS) {
    if (paths[kind]) svg.append(svgElement("path", { class: kind, d: paths[kind] }));
  }
  return svg;
}

/** Returns the building's footprint with the facade marked, north up. A building in a picture has none. */
function drawPlan(facade) {
  const plan = drawingOf(facade.owner)?.plan;
  if (!plan) return "";
  return svgElement(
    "svg",
    { class: "plan", viewBox: `0 0 ${plan.size.join(" ")}`, role: "img", "aria-label": "The plan, with north at the top" },
    svgElement("path", { class: "footprint", d: plan.footprint }),
    svgElement("path", { class: "chosen", d: plan.facades[facade.index] }),
  );
}
