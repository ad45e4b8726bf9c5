// Runs before the page is drawn, so that a dark room never sees a white flash.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
