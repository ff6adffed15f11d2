// Marks a word list. Answers go to the server in turn, and the list moves on only once each is stored.

import { ask, complain, element, say, send } from "./ask.js";

const $ = (selector) => document.querySelector(selector);
const address = $("#list").dataset.test;
const said = $("#said");
let items = [];
let current = null;
let marks = null; // the tester's own, once a phoneme has been tapped
let turns = Promise.resolve();
let halts = 0;

function take(state) {
  items = state.items;
  $("#progress").textContent = state.progress;
  choose(items.find((item) => item.response === null));
}

function choose(item) {
  current = item;
  marks = item?.marks ?? null;
  $("#item").hidden = $("#end").hidden = !item;
  $("#complete").hidden = Boolean(item);
  $("#stimulus").textContent = item?.stimulus ?? "";
  $("#items").replaceChildren(...items.map(line));
  const here = $("#items .current");
  if (here) $("#items").scrollTop = here.offsetTop - $("#items").clientHeight / 2;
  said.focus();
  markAsTyped();
}

function line(item) {
  const answered = item.response !== null;
  const heard = item.response === "NR" ? $("#list").dataset.noAnswer : item.response;
  const right = item.marks ? !item.added && !item.marks.includes("0") : item.correct;
  const button = element("button", {}, item.stimulus, element("span", {}, !answered ? "" : right ? "✓" : `✗ ${heard}`));
  button.onclick = () => {
    said.value = !answered || (item.response === item.stimulus && !item.marks) ? "" : item.response;
    choose(item);
  };
  const standing = !answered ? "" : right ? "right" : "wrong";
  return element("li", { className: `${standing} ${item === current ? "current" : ""}` }, button);
}

const mark = async (item, response) => (await send(`${address}/mark`, { position: item.position, response })).json();

async function markAsTyped() {
  const [item, typed] = [current, said.value.trim()];
  $("#right").hidden = Boolean(typed || marks);
  $("#store").hidden = !(typed || marks);
  if (!item) return;
  const marked = await mark(item, typed || item.stimulus).catch(complain);
  if (marked && item === current && typed === said.value.trim()) draw(marked, Boolean(typed));
}

function draw(marked, typed) {
  const chips = marked.phonemes.map((own, place) => {
    const correct = marks ? marks[place] === "1" : typed ? own.correct : null;
    const heard = correct === false ? (own.correct === false ? (own.heard ?? "–") : "✗") : correct ? "✓" : "";
    const chip = element("button", { className: { true: "right", false: "wrong" }[correct] ?? "" }, own.phoneme);
    chip.append(element("span", {}, heard));
    chip.onclick = () => {
      if (!marked.takes_marks) return said.focus();
      const now = [...(marks ?? marked.phonemes.map((each) => (each.correct === false ? "0" : "1")))];
      marks = now.with(place, now[place] === "1" ? "0" : "1").join("");
      said.focus();
      markAsTyped();
    };
    return chip;
  });
  const ofWord = (word) => element("div", {}, ...chips.filter((chip, place) => marked.phonemes[place].word === word));
  $("#phonemes").replaceChildren(...[...new Set(marked.phonemes.map((own) => own.word))].map(ofWord));
  $("#unknown").hidden = !marked.about_unknown;
  $("#unknown p").textContent = marked.about_unknown;
  const suggested = Object.entries(marked.unknown).flatMap(([word, others]) => others.map((own) => offer(word, own)));
  $("#unknown .chips").replaceChildren(...suggested);
}

function offer(word, spelling) {
  const button = element("button", {}, spelling);
  button.onclick = () => {
    said.value = said.value.toLowerCase().replace(word, spelling);
    marks = null;
    said.focus();
    markAsTyped();
  };
  return button;
}

// A quick typist may be a word ahead of the server. If an answer is held up, those typed after it are dropped
// with it, since they would otherwise go to the wrong words.
function enter(typed, { asTyped = false } = {}) {
  const [own, haltsBefore] = [marks, halts];
  said.value = "";
  marks = null;
  turns = turns.then(async () => {
    if (!current || halts !== haltsBefore) return;
    const item = current;
    try {
      const held = typed && !asTyped && !own && (await mark(item, typed)).about_unknown;
      if (held) return holdUp(typed, own);
      const fields = { position: item.position, response: typed || item.stimulus, marks: own ?? "" };
      take(await (await send(`${address}/answer`, { ...fields, was: item.response ?? "" })).json());
      say(null);
    } catch (error) {
      complain(error);
      if (error.status !== 409) return holdUp(typed, own);
      halts += 1;
      await load();
    }
  });
}

function holdUp(typed, own) {
  halts += 1;
  said.value = typed;
  marks = own;
  said.focus();
  said.animate({ translate: ["-6px", "6px", "0"] }, 200);
  markAsTyped();
}

const load = () => ask(`${address}/state`).then(async (response) => take(await response.json()), complain);

said.addEventListener("input", () => {
  marks = null;
  markAsTyped();
});
said.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.repeat && !event.isComposing) enter(said.value.trim());
});
$("#right").onclick = $("#store").onclick = () => enter(said.value.trim());
$("#keep").onclick = () => enter(said.value.trim(), { asTyped: true });
$("#nothing").onclick = () => {
  marks = null;
  enter("NR");
};
load();
