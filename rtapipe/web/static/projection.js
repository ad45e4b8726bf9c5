// Equal-area projections of the sky, east to the left: Hammer's for all of it.
import { colour } from "./plotting.js";

const RADIAN = Math.PI / 180;
const STEPS = [30, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01];

const wrap = (angle) => ((((angle + 180) % 360) + 360) % 360) - 180;
const steps = (from, to, count) =>
  Array.from({ length: count + 1 }, (_, i) => from + ((to - from) * i) / count);

function hammer(east, north) {
  const [half, latitude] = [(east * RADIAN) / 2, north * RADIAN];
  const scale = Math.SQRT2 / Math.sqrt(1 + Math.cos(latitude) * Math.cos(half)) / RADIAN;
  return [-2 * scale * Math.cos(latitude) * Math.sin(half), scale * Math.sin(latitude)];
}

// Close up, the azimuthal equal-area projection around `centre` keeps shapes true, at a pole too.
export function projection(centre, isClose) {
  if (!isClose) return ([lon, lat]) => hammer(wrap(lon - centre[0]), lat);
  const [sin0, cos0] = [Math.sin(centre[1] * RADIAN), Math.cos(centre[1] * RADIAN)];
  return ([lon, lat]) => {
    const [east, sin, cos] = [
      (lon - centre[0]) * RADIAN,
      Math.sin(lat * RADIAN),
      Math.cos(lat * RADIAN),
    ];
    const scale = Math.sqrt(2 / (1.000001 + sin0 * sin + cos0 * cos * Math.cos(east))) / RADIAN;
    return [-scale * cos * Math.sin(east), scale * (cos0 * sin - sin0 * cos * Math.cos(east))];
  };
}

// Lines as one trace. The pen lifts between them, and where one leaves by the map's edge.
export function path(lines, project, name, line, more = {}) {
  const [x, y] = [[], []];
  let isCut = false;
  for (const points of lines) {
    for (const [number, [px, py]] of points.map(project).entries()) {
      const jumps = number && px * x.at(-1) < 0 && Math.abs(px - x.at(-1)) > 20;
      if (jumps) (x.push(null), y.push(null), (isCut = true));
      (x.push(px), y.push(py));
    }
    (x.push(null), y.push(null));
  }
  const trace = {
    x,
    y,
    name,
    line,
    mode: "lines",
    hoverinfo: "skip",
    showlegend: Boolean(name),
    ...more,
  };
  return isCut ? { ...trace, fill: "none" } : trace;
}

export function graticule(centre, reach, project) {
  const step = reach ? (STEPS.find((size) => size < reach / 1.5) ?? STEPS.at(-1)) : 30;
  const span = reach ? 3 * reach : 180;
  const [south, north] = [Math.max(centre[1] - span, -90), Math.min(centre[1] + span, 90)];
  const wide = Math.min(span / Math.max(Math.cos(Math.max(-south, north) * RADIAN), 1e-3), 179.999);
  const [west, east] = [centre[0] - wide, centre[0] + wide];
  const apart = reach
    ? (STEPS.findLast((size) => size * Math.cos(centre[1] * RADIAN) >= step) ?? 30)
    : 60;
  const multiples = (from, to, size) =>
    Array.from(
      { length: Math.floor(to / size) - Math.ceil(from / size) + 1 },
      (_, i) => (Math.ceil(from / size) + i) * size,
    );
  const [meridians, parallels] = [multiples(west, east, apart), multiples(south, north, step)];
  const lines = [
    ...[...meridians, ...(reach ? [] : [west, east])].map((lon) =>
      steps(south, north, 60).map((lat) => [lon, lat]),
    ),
    ...parallels.map((lat) => steps(west, east, 90).map((lon) => [lon, lat])),
  ];
  const row = reach ? centre[1] - 0.9 * reach : 0;
  // Inside even a square plot, or a label would lose its minus sign.
  const column = (lat) =>
    reach ? centre[0] + Math.min((0.92 * reach) / Math.cos(lat * RADIAN), 90) : east;
  const labels = [
    ...meridians.map((lon) => [project([lon, row]), (lon + 720) % 360]),
    ...parallels
      .filter((lat) => Math.abs(lat) < 90 && (reach || lat))
      .map((lat) => [project([column(lat), lat]), lat]),
  ];
  const text = labels.map(([, angle]) => `${Number(angle.toFixed(2))}°`);
  const [x, y] = [0, 1].map((i) => labels.map(([point]) => point[i]));
  return [
    path(lines, project, "", { color: colour("line"), width: 1 }),
    {
      x,
      y,
      text,
      mode: "text",
      textposition: "top right",
      textfont: { size: 10 },
      hoverinfo: "skip",
      showlegend: false,
    },
  ];
}
