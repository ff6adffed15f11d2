// Shows again what would be added, whenever the patient, the date or the ear is changed.

import { complain, renew, say, send } from "./ask.js";

const form = document.querySelector("#file");
let shown = Promise.resolve();
form?.addEventListener("change", (event) => {
  if (event.target.closest("#understood")) return;
  shown = shown
    .then(async () => renew(await send(form.dataset.shownBy, new FormData(form)), "#understood"))
    .then(() => say(null), complain);
});
