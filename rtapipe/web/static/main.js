import { handleForms, post } from "./actions.js";
import { drawFigures, redrawFigures } from "./figures.js";
import { stayLive } from "./live.js";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

document.getElementById("theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
  redrawFigures();
};
prefersDark.onchange = redrawFigures;

document.getElementById("logout").onclick = async () => {
  if (await post("/logout")) location.assign("/login");
};

function tick() {
  document.getElementById("clock").textContent = `${new Date().toISOString().slice(11, 19)} UTC`;
}
tick();
setInterval(tick, 1000);

handleForms();
drawFigures();
stayLive();
