// What the columns of the CSV files are called on the page, and how their values are shown.

const REGISTER_PREFIX = "register_";
const UNKNOWN = "–";
const DIRECTIONS = ["north", "east", "south", "west"];
const STATUS_WORDS = { hidden: "Mostly hidden", unreadable: "Unreadable", not_searched: "Not searched" };

/** Makes an element. Text among its children stays text. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const asText = (value) => String(value);
const asWords = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
const asPercent = (share) => `${(100 * share).toFixed(1)}%`;
const asWholePercent = (share) => `${Math.round(100 * share)}%`;
const asArea = (area) => `${area > 0 && area < 10 ? area.toFixed(1) : wholeNumber(area)} m²`;
const asYesOrNo = (value) => (value === "true" ? "Yes" : "No");
const asStatus = (status) => STATUS_WORDS[status] ?? asWords(status);
const asBearing = (azimuth) => `${asWords(directionOf(azimuth))} ${Math.round(azimuth) % 360}°`;
const asFloors = (text) => text.split(";").map((ratio) => (ratio ? asWholePercent(ratio) : UNKNOWN)).join(", ");
const counted = (count, noun) => `${wholeNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Returns the direction that an azimuth is within 45° of. */
function directionOf(azimuth) {
  return DIRECTIONS[Math.floor(((azimuth + 45) % 360) / 90)];
}

/** Returns a colour's name behind a swatch of the colour that was measured. */
function asPaint(name, row) {
  const swatch = element("i");
  swatch.style.background = row.wall_rgb;
  return element("span", { className: "paint" }, swatch, asWords(name));
}

/** Returns a bar that is filled to a share. */
function bar(share) {
  const filling = element("span");
  filling.style.width = asPercent(share);
  return element("span", { className: "bar" }, filling);
}

const figure = (label, show, meaning = "") => ({ label, show, meaning, isNumber: true });
const word = (label, show = asWords, meaning = "") => ({ label, show, meaning, isNumber: false });

const COLUMNS = {
  building: word("Building", asText),
  parent: word("Part of", asText),
  input: word("File", asText),
  facade: figure("Wall", asText, "The wall's number within its building"),
  status: word("Status", asStatus),
  azimuth: figure("Faces", asBearing, "Clockwise from north"),
  area_m2: figure("Wall area", asArea, "What faces the open air"),
  wall_area_m2: figure("Wall area", asArea, "What faces the open air"),
  visible_share: figure("Seen", asWholePercent, "The share of the wall on which a window would have been seen"),
  window_ratio: figure("Window ratio", asPercent, "The share that is glass, measured on what was seen"),
  window_ratio_north: figure("North", asWholePercent, "The window ratio of the walls that face north"),
  window_ratio_east: figure("East", asWholePercent, "The window ratio of the walls that face east"),
  window_ratio_south: figure("South", asWholePercent, "The window ratio of the walls that face south"),
  window_ratio_west: figure("West", asWholePercent, "The window ratio of the walls that face west"),
  glass_area_m2: figure("Glass seen", asArea),
  estimated_glass_m2: figure("Glass estimated", asArea, "The glass that the unseen parts are thought to have"),
  window_count: figure("Windows", wholeNumber, "Those that were seen"),
  door_count: figure("Doors", wholeNumber),
  balcony_count: figure("Balconies", wholeNumber),
  storeys: figure("Storeys", wholeNumber),
  floor_ratios: word("Ratio by floor", asFloors, "From the ground floor up"),
  facade_type: word("Type"),
  colour: word("Colour", asPaint),
  material: word("Material"),
  checked: word("Checked", asYesOrNo, "Whether someone has marked the building as checked"),
  surface_id: word("Surface id", asText),
};

/** Returns the description of one of our columns, or of one of the register's. */
function columnOf(name) {
  return COLUMNS[name] ?? word(name.slice(REGISTER_PREFIX.length), asText, "From the register");
}

/** Returns a row's value in a column, as text or as an element. */
function shown(row, name) {
  const value = row[name];
  return value === null || value === "" ? UNKNOWN : columnOf(name).show(value, row);
}
