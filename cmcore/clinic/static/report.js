// Waits for a report, and shows it.

import { ask, complain, pause, say } from "./ask.js";

const making = document.querySelector("#making");
try {
  let state;
  while (!(state = await (await ask(making.dataset.state)).json()).file && !state.failure) await pause(150);
  say(state.failure);
  if (state.file) {
    Object.assign(document.querySelector("#pdf"), { href: `${state.file}.pdf`, hidden: false });
    Object.assign(document.querySelector("#report"), { src: `${state.file}.html`, hidden: false });
  }
} catch (error) {
  complain(error);
}
making.hidden = true;
