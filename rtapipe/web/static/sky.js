// The sky in Hammer's equal-area projection, east to the left, centred on the event or the frame.
import { colour, make, plain, plot } from "./plotting.js";

const RADIAN = Math.PI / 180;
const FRAMES = { icrs: ["Equatorial", "RA", "Dec"], galactic: ["Galactic", "l", "b"] };
const STEPS = [30, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01];
const HEAT = [[0, "#5b7fc7"], [0.5, "#e3b341"], [1, "#e5484d"]];

const wrap = (angle) => ((((angle + 180) % 360) + 360) % 360) - 180;
const steps = (from, to, count) => Array.from({ length: count + 1 }, (_, i) => from + ((to - from) * i) / count);

function hammer(east, north) {
  const [half, latitude] = [(east * RADIAN) / 2, north * RADIAN];
  const scale = Math.SQRT2 / Math.sqrt(1 + Math.cos(latitude) * Math.cos(half)) / RADIAN;
  return [-2 * scale * Math.cos(latitude) * Math.sin(half), scale * Math.sin(latitude)];
}

// Close up, the azimuthal equal-area projection around `centre` keeps shapes true, at a pole too.
function projection(centre, isClose) {
  if (!isClose) return ([lon, lat]) => hammer(wrap(lon - centre[0]), lat);
  const [sin0, cos0] = [Math.sin(centre[1] * RADIAN), Math.cos(centre[1] * RADIAN)];
  return ([lon, lat]) => {
    const [east, sin, cos] = [(lon - centre[0]) * RADIAN, Math.sin(lat * RADIAN), Math.cos(lat * RADIAN)];
    const scale = Math.sqrt(2 / (1.000001 + sin0 * sin + cos0 * cos * Math.cos(east))) / RADIAN;
    return [-scale * cos * Math.sin(east), scale * (cos0 * sin - sin0 * cos * Math.cos(east))];
  };
}

// Lines as one trace. The pen lifts between them, and where one leaves by the map's edge.
function path(lines, project, name, line, more = {}) {
  const [x, y] = [[], []];
  let isCut = false;
  for (const points of lines) {
    for (const [number, [px, py]] of points.map(project).entries()) {
      const jumps = number && px * x.at(-1) < 0 && Math.abs(px - x.at(-1)) > 20;
      if (jumps) x.push(null), y.push(null), (isCut = true);
      x.push(px), y.push(py);
    }
    x.push(null), y.push(null);
  }
  const trace = { x, y, name, line, mode: "lines", hoverinfo: "skip", showlegend: Boolean(name), ...more };
  return isCut ? { ...trace, fill: "none" } : trace;
}

function graticule(centre, reach, project) {
  const step = reach ? STEPS.find((size) => size < reach / 1.5) ?? STEPS.at(-1) : 30;
  const span = reach ? 3 * reach : 180;
  const [south, north] = [Math.max(centre[1] - span, -90), Math.min(centre[1] + span, 90)];
  const wide = Math.min(span / Math.max(Math.cos(Math.max(-south, north) * RADIAN), 1e-3), 179.999);
  const [west, east] = [centre[0] - wide, centre[0] + wide];
  const apart = reach ? STEPS.findLast((size) => size * Math.cos(centre[1] * RADIAN) >= step) ?? 30 : 60;
  const multiples = (from, to, size) =>
    Array.from({ length: Math.floor(to / size) - Math.ceil(from / size) + 1 }, (_, i) => (Math.ceil(from / size) + i) * size);
  const [meridians, parallels] = [multiples(west, east, apart), multiples(south, north, step)];
  const lines = [
    ...[...meridians, ...(reach ? [] : [west, east])].map((lon) => steps(south, north, 60).map((lat) => [lon, lat])),
    ...parallels.map((lat) => steps(west, east, 90).map((lon) => [lon, lat])),
  ];
  const [row, column] = reach ? [centre[1] - 0.9 * reach, centre[0] + Math.min(1.1 * reach / Math.cos(centre[1] * RADIAN), 90)] : [0, east];
  const labels = [
    ...meridians.map((lon) => [project([lon, row]), (lon + 720) % 360]),
    ...parallels.filter((lat) => Math.abs(lat) < 90).map((lat) => [project([column, lat]), lat]),
  ];
  const text = labels.map(([, angle]) => `${Number(angle.toFixed(2))}°`);
  const [x, y] = [0, 1].map((i) => labels.map(([point]) => point[i]));
  return [
    path(lines, project, "", { color: colour("line"), width: 1 }),
    { x, y, text, mode: "text", textposition: "top right", textfont: { size: 10 }, hoverinfo: "skip", showlegend: false },
  ];
}

function traces(sky, project) {
  const [, lon, lat] = FRAMES[sky.frame];
  const dots = (name, positions, notes, marker, more = {}) => ({
    name,
    marker,
    mode: "markers",
    x: positions.map((position) => project(position)[0]),
    y: positions.map((position) => project(position)[1]),
    text: positions.map(([a, b], i) => `${plain(notes[i] ?? name)}<br>${lon} ${a.toFixed(3)}°, ${lat} ${b.toFixed(3)}°`),
    hoverinfo: "text",
    ...more,
  });
  const [accent, good] = [colour("accent"), colour("good")];
  const shade = { fill: "toself", fillcolor: accent.replace("rgb", "rgba").replace(")", ", 0.16)") };
  const { ids, positions, significance } = sky.results;
  const heights = significance.map((value, i) => `#${ids[i]}: ${value?.toFixed(1) ?? "no"} σ`);
  const heat = {
    size: ids.length > 500 ? 4 : 9, color: significance.map((value) => value ?? NaN), colorscale: HEAT, cmin: 0, cmax: 6,
    colorbar: { title: { text: "σ" }, thickness: 8, len: 0.6, outlinewidth: 0 },
  };
  return [
    path([sky.galactic_plane], project, "Galactic plane", { color: colour("quiet"), width: 1, dash: "dot" }),
    ...sky.regions.map(({ name, lines }, i) => path(lines, project, name, { color: accent, width: 1 + i }, shade)),
    path(sky.pointings.map((each) => each.field), project, "", { color: good, width: 1.2 }, { legendgroup: "ours" }),
    dots("pointings", sky.pointings.map((each) => each.centre), sky.pointings.map((each) => each.name), { color: good, symbol: "circle-open", size: 7 }, { legendgroup: "ours" }),
    dots("results", positions, heights, heat, { customdata: ids }),
    dots("best position", sky.best, [], { symbol: "cross-thin", size: 12, line: { color: colour("text"), width: 1.5 } }),
    dots("detections", sky.detections.map((each) => each.position), sky.detections.map((each) => each.name), { color: colour("bad"), symbol: "star-open", size: 15 }),
  ].filter((trace) => trace.x.some((x) => x !== null));
}

// How far from the best position there is something to see, in degrees.
function reachOf(sky) {
  const project = projection(sky.best[0], true);
  const outlines = [...sky.regions.flatMap((each) => each.lines), sky.results.positions];
  return 1.25 * outlines.flat().reduce((most, point) => Math.max(most, Math.hypot(...project(point))), 0.4);
}

export function drawSky(element, sky, reload) {
  const button = (label, onclick) => make("button", { type: "button", onclick }, label);
  if (!element.firstChild) {
    const frames = Object.entries(FRAMES).map(([frame, [label]]) => button(label, () => ((element.frame = frame), reload())));
    const zoom = button("Close-up", () => ((element.isClose = !element.isClose), reload()));
    const heading = make("h2", {}, "Sky", make("span", { className: "buttons" }, ...frames, zoom));
    element.append(heading, make("div", { className: "plot", role: "figure", ariaLabel: "Sky map" }));
    element.isClose = reachOf(sky) < 8;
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
