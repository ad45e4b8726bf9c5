// Forms post to the API that programs use.
import { refresh } from "./live.js";

const csrfToken = document.querySelector("meta[name=csrf-token]").content;
let timer;

function say(text, isProblem = false) {
  const toast = document.getElementById("toast");
  toast.textContent = text[0].toUpperCase() + text.slice(1);
  toast.className = isProblem ? "down" : "";
  clearTimeout(timer);
  timer = setTimeout(() => toast.replaceChildren(), isProblem ? 15000 : 4000);
}

export async function post(address, body = {}) {
  const isFile = body instanceof File;
  try {
    const response = await fetch(address, {
      method: "POST",
      headers: {
        "X-CSRF-Token": csrfToken,
        "Content-Type": isFile ? "application/octet-stream" : "application/json",
      },
      body: isFile ? body : JSON.stringify(body),
    });
    if (response.status === 204) return true;
    const answer = await response.json();
    say(answer.done ?? answer.detail, !response.ok);
    return response.ok;
  } catch {
    say("The server did not answer. Check whether this was done.", true);
    return false;
  }
}

async function submit(event) {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const fields = [...new FormData(form)].filter(([, value]) => value !== "");
  const file = fields.find(([, value]) => value instanceof File)?.[1];
  form.ariaBusy = "true";
  const isDone = await post(form.action, file ?? Object.fromEntries(fields));
  form.ariaBusy = null;
  if (isDone && "clears" in form.dataset) form.reset();
  refresh();
}

async function copy({ target }) {
  if (!target.dataset.copy) return;
  const field = target.form.elements[target.dataset.copy];
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    say("Copied");
  } catch {
    say("The browser allows no copying here. The text is selected: copy it by hand.", true);
  }
}

export function handleForms() {
  document.addEventListener("submit", submit);
  document.addEventListener("click", copy);
  for (const target of [...window.earlyForms]) submit({ target });
}
