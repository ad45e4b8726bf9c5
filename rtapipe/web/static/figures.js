// Fills each [data-figure] element from its source, and again when its version changes.
import { drawCharts } from "./charts.js";
import { drawSky } from "./sky.js";

const DRAW = {
  charts: async (element, response) => drawCharts(element, await response.json()),
  sky: async (element, response) => drawSky(element, await response.json(), () => fill(element)),
  part: async (element, response) => (element.innerHTML = await response.text()), // our template
};

async function fill(element, revision) {
  const { figure, source, version } = element.dataset;
  const address = new URL(source, location);
  if (element.frame) address.searchParams.set("frame", element.frame);
  element.isFilling = true;
  try {
    const response = await fetch(address, { headers: revision ? { "X-Revision": revision } : {} });
    if (!response.ok || response.redirected) return; // the page itself says what is wrong
    await DRAW[figure](element, response);
    element.drawn = version;
  } finally {
    element.isFilling = false;
  }
  if (element.dataset.version !== version) setTimeout(drawFigures, 250);
}

export function drawFigures(revision) {
  for (const element of document.querySelectorAll("[data-figure]")) {
    if (element.drawn !== element.dataset.version && !element.isFilling) fill(element, revision);
  }
}

export function redrawFigures() {
  for (const element of document.querySelectorAll("[data-figure]")) fill(element);
}
