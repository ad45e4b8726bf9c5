// Light curves and other series: a card for each, with a choice among its quantities.
import { axis, colour, make, plain, plot } from "./plotting.js";

const TONES = ["accent", "good", "warn", "unreal", "bad", "quiet"];
const MOST_MARKERS = 120;

// An empty point lifts the pen wherever bins do not touch: no line crosses time that has no data.
function withGaps(curve) {
  const seconds = curve.x.map((at) => (typeof at === "string" ? Date.parse(at) / 1000 : at));
  const widths = curve.width_s ?? [];
  const isApart = (i) => widths[i] > 0 && seconds[i] - seconds[i - 1] > widths[i] + widths[i - 1];
  const spaced = (list) => list.flatMap((value, i) => (isApart(i) ? [null, value] : [value]));
  return Object.fromEntries(
    Object.entries(curve).map(([key, value]) => [
      key,
      Array.isArray(value) ? spaced(value) : value,
    ]),
  );
}

function tracesOf(curve, color, isRelative) {
  const isDense = curve.x.length > MOST_MARKERS;
  // Plotly would move a time with a zone into the browser's own.
  const x = curve.x.map((at) => (typeof at === "string" ? at.replace("Z", "") : at));
  const bars = (array) => array && { array, color, thickness: 1, width: 0 };
  const halves = curve.width_s?.map((width) => width * (isRelative ? 0.5 : 500));
  const name = plain(curve.name);
  const shared = { x, name, legendgroup: name, customdata: curve.analyses, showlegend: false };
  const traces = [
    {
      ...shared,
      y: curve.y,
      showlegend: Boolean(name),
      mode: curve.error ? "markers" : isDense ? "lines" : "lines+markers",
      line: { color, width: 1.2, shape: isDense ? "hvh" : "linear" },
      marker: { color, size: 6 },
      error_y: bars(curve.error),
      error_x: curve.error && bars(halves),
    },
  ];
  if (curve.background) {
    const line = { color: colour("text"), width: 1, dash: "dash" };
    traces.push({ ...shared, y: curve.background, name: "background", mode: "lines", line });
  }
  if (curve.upper_limit) {
    const marker = { color, size: 8, symbol: "triangle-down-open" };
    traces.push({ ...shared, y: curve.upper_limit, name: "upper limit", mode: "markers", marker });
  }
  return traces;
}

function draw(card) {
  const { chart } = card;
  const quantity = chart.quantities[card.querySelector("select").selectedIndex];
  const tones = TONES.map(colour);
  const traces = quantity.curves.flatMap((curve, number) =>
    tracesOf(withGaps(curve), tones[number % tones.length], chart.zero),
  );
  const area = card.querySelector(".plot");
  area.style.setProperty("--curves", quantity.curves.length);
  area.ariaLabel = `${chart.title}: ${quantity.label} against ${chart.x_label}`;
  return plot(area, traces, {
    xaxis: axis(chart.x_label, { zerolinecolor: colour(chart.zero ? "warn" : "line") }),
    yaxis: axis(quantity.label, { exponentformat: "e" }),
    showlegend: quantity.curves.some((curve) => curve.name),
    uirevision: quantity.label,
  });
}

export async function drawCharts(element, charts) {
  const keys = charts.map(({ title, quantities }) => [title, ...quantities.map((q) => q.label)]);
  const old = [...element.children];
  const cards = keys.map(([title, ...labels]) => {
    const key = JSON.stringify([title, labels]);
    const kept = old.findIndex((card) => card.key === key);
    if (kept >= 0) return old.splice(kept, 1)[0];
    const options = labels.map((label) => new Option(label));
    const choice = make("select", { ariaLabel: "Quantity", hidden: labels.length < 2 }, ...options);
    const area = make("div", { className: "plot", role: "figure" });
    const card = make("section", { className: "card", key }, make("h2", {}, title, choice), area);
    choice.onchange = () => draw(card);
    return card;
  });
  for (const card of old) {
    window.Plotly?.purge(card.querySelector(".plot"));
    card.remove();
  }
  cards.forEach((card, number) => {
    if (element.children[number] !== card) element.insertBefore(card, element.children[number]);
    card.chart = charts[number];
  });
  await Promise.all(cards.map(draw));
}
