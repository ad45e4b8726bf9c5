// Runs before the page is drawn, so that a dark room never sees a white flash.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

// On a slow link a button can be pressed before the other scripts have come. It waits for them.
window.earlyForms = new Set();
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  window.earlyForms.add(event.target);
});
