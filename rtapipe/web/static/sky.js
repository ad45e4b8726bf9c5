// An event's credible regions, with our pointings and results, on the whole sky or close up.
import { colour, make, plain, plot } from "./plotting.js";
import { graticule, path, projection } from "./projection.js";

const FRAMES = { icrs: ["Equatorial", "RA", "Dec"], galactic: ["Galactic", "l", "b"] };
const CLASSES = [
  ["no significance", "line", Number.isNaN],
  ["under 3 σ", "quiet", (sigma) => sigma < 3],
  ["3 to 5 σ", "warn", (sigma) => sigma >= 3 && sigma < 5],
  ["5 σ or more", "bad", (sigma) => sigma >= 5],
];

function traces(sky, project) {
  const [, lon, lat] = FRAMES[sky.frame];
  const dots = (name, positions, notes, marker, more = {}) => ({
    name,
    marker,
    mode: "markers",
    x: positions.map((position) => project(position)[0]),
    y: positions.map((position) => project(position)[1]),
    text: positions.map(
      ([a, b], i) =>
        `${plain(notes[i] ?? name)}<br>${lon} ${a.toFixed(3)}°, ${lat} ${b.toFixed(3)}°`,
    ),
    hoverinfo: "text",
    ...more,
  });
  const [accent, good] = [colour("accent"), colour("good")];
  const shade = {
    fill: "toself",
    fillcolor: accent.replace("rgb", "rgba").replace(")", ", 0.16)"),
  };
  const { ids, positions, significance } = sky.results;
  const results = CLASSES.map(([name, tone, holds]) => {
    const own = [...ids.keys()].filter((i) => holds(significance[i] ?? NaN));
    const notes = own.map((i) => `#${ids[i]}: ${significance[i]?.toFixed(1) ?? "no"} σ`);
    const marker = { size: ids.length > 500 ? 4 : 8, color: colour(tone), opacity: 0.85 };
    return dots(
      name,
      own.map((i) => positions[i]),
      notes,
      marker,
      { customdata: own.map((i) => ids[i]) },
    );
  });
  return [
    path([sky.galactic_plane], project, "Galactic plane", {
      color: colour("quiet"),
      width: 1,
      dash: "dot",
    }),
    dots("probability", sky.samples, [], { color: accent, size: 2, opacity: 0.45 }),
    ...sky.regions.map(({ name, lines }, i) =>
      path(lines, project, name, { color: accent, width: 1 + i }, shade),
    ),
    path(
      sky.pointings.map((each) => each.field),
      project,
      "",
      { color: good, width: 1.2 },
      { legendgroup: "ours" },
    ),
    dots(
      "pointings",
      sky.pointings.map((each) => each.centre),
      sky.pointings.map((each) => each.name),
      { color: good, symbol: "circle-open", size: 7 },
      { legendgroup: "ours" },
    ),
    ...results,
    dots("best position", sky.best, [], {
      symbol: "cross-thin",
      size: 12,
      line: { color: colour("text"), width: 1.5 },
    }),
    dots(
      "detections",
      sky.detections.map((each) => each.position),
      sky.detections.map((each) => each.name),
      { color: colour("bad"), symbol: "star-open", size: 15 },
    ),
  ].filter((trace) => trace.x.some((x) => x !== null));
}

// How far from the best position there is something to see, in degrees.
function reachOf(sky) {
  const project = projection(sky.best[0], true);
  const farthest = (points) =>
    points.reduce((most, point) => Math.max(most, Math.hypot(...project(point))), 0.4);
  const outlines = [...sky.regions.flatMap((each) => each.lines), sky.results.positions];
  const fields = sky.pointings.map((each) => each.field).filter((field) => farthest(field) < 10);
  return 1.2 * farthest([...outlines, ...fields].flat());
}

export function drawSky(element, sky, reload) {
  const button = (label, onclick) => make("button", { type: "button", onclick }, label);
  if (!element.firstChild) {
    const frames = Object.entries(FRAMES).map(([frame, [label]]) =>
      button(label, () => ((element.frame = frame), reload())),
    );
    const zoom = button("Close-up", () => ((element.isClose = !element.isClose), reload()));
    const heading = make("h2", {}, "Sky", make("span", { className: "buttons" }, ...frames, zoom));
    element.append(
      heading,
      make("div", { className: "plot", role: "figure", ariaLabel: "Sky map" }),
    );
    element.isClose = reachOf(sky) < 25;
  }
  const { isClose } = element;
  const pressed = [sky.frame === "icrs", sky.frame === "galactic", isClose];
  element.querySelectorAll("h2 button").forEach((each, i) => (each.ariaPressed = pressed[i]));
  const centre = isClose ? sky.best[0] : [sky.frame === "icrs" ? 180 : 0, 0];
  const [project, reach] = [projection(centre, isClose), isClose ? Math.min(reachOf(sky), 60) : 0];
  const [wide, high] = isClose ? [reach, reach] : [166, 83];
  return plot(element.lastChild, [...graticule(centre, reach, project), ...traces(sky, project)], {
    xaxis: { visible: false, range: [-wide, wide] },
    yaxis: { visible: false, range: [-high, high], scaleanchor: "x" },
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 0, yanchor: "top" },
    uirevision: `${sky.frame} ${isClose}`,
  });
}
