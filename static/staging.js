// Staging: typing a correction, regrouping the stage, stepping through evidence, and keeping unsent input.

const LONGEST_CODE = 4;
const NAMES = ["t", "n", "m", "group"];
const regrouping = JSON.parse(document.getElementById("regrouping")?.textContent ?? "{}");
const step = () => document.getElementById("step");
const field = (name) => step().elements[name];
const radios = () => [...step().querySelectorAll("[data-code]")];
const draftName = () => `stage:${step().dataset.item}`;
let typed = "";

function grouping() {
  const [follows, allowed] = regrouping[step().dataset.edition][["t", "n", "m"].map((name) => field(name).value).join(" ")];
  return { follows, allowed: allowed.split(" ") };
}

// A stage that still fits stays, unless the categories now settle it more exactly.
function regroup() {
  const { follows, allowed } = grouping();
  const current = field("group").value;
  if (!allowed.includes(current) || follows.startsWith(current)) choose("group", follows);
}

function choose(name, value) {
  field(name).forEach((radio) => (radio.checked = radio.value === value));
}

function showChoice() {
  const { allowed } = grouping();
  const current = field("group").value;
  const fits = (group) => !group || allowed.includes(group);
  field("group").forEach((radio) => radio.parentElement.classList.toggle("unfit", !fits(radio.value)));
  document.getElementById("misfit").hidden = fits(current);
  document.getElementById("chosen").value = current && step().querySelector("[name=group]:checked").parentElement.textContent;
}

function changed(radio) {
  // Making a category unknown rules nothing out, so it leaves her stage alone.
  if (radio.name !== "group" && radio.value) regroup();
  showChoice();
  drafts.save(draftName(), NAMES.map((name) => field(name).value));
}

// Codes are matched at the end of what was typed, so t1m0 is T1 and M0, and the s of tis does not skip.
function onCharacter(event, character) {
  typed = (typed + character).slice(-LONGEST_CODE);
  const matches = radios().filter((radio) => typed.endsWith(radio.dataset.code));
  const radio = matches.sort((a, b) => b.dataset.code.length - a.dataset.code.length)[0];
  const row = radio?.dataset.code[0] ?? character;
  step().querySelectorAll("[data-row]").forEach((each) => each.classList.toggle("current", each.dataset.row === row));
  if (!radio) return;
  event.stopPropagation();
  event.preventDefault();
  radio.checked = true;
  changed(radio);
}

function showEvidence(mark) {
  const record = document.querySelector(".record");
  if (mark) record.scrollTop = mark.offsetTop - record.clientHeight / 2;
}

function nextEvidence() {
  const marks = [...document.querySelectorAll(".record mark")];
  const next = marks[(marks.findIndex((mark) => mark.classList.contains("current")) + 1) % marks.length];
  marks.forEach((mark) => mark.classList.toggle("current", mark === next));
  showEvidence(next);
}

function start() {
  typed = "";
  showEvidence(document.querySelector(".record mark"));
  if (!step()) return;
  drafts.load(draftName())?.forEach((value, index) => choose(NAMES[index], value));
  showChoice();
}

document.addEventListener(
  "keydown",
  (event) => {
    if (keyCode(event) === "Enter" && (event.ctrlKey || event.metaKey) && !isComposing(event)) {
      document.getElementById("paste")?.requestSubmit();
    }
    const character = keyCode(event).replace(/^(Minus|NumpadSubtract)$/, "Key-").match(/^(?:Key|Digit)(.)$/)?.[1];
    if (step() && character && isShortcut(event)) onCharacter(event, character.toLowerCase());
  },
  { capture: true },
);

document.addEventListener("change", ({ target }) => target.matches("[data-code]") && changed(target));

document.addEventListener("click", ({ target }) => {
  const button = target.closest("#next-evidence");
  if (!button) return;
  nextEvidence();
  button.blur(); // so that Enter still confirms
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt.id === "step" && detail.xhr.status === 200) drafts.forget(draftName());
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.id !== "card") return;
  history.replaceState(null, "", location.pathname);
  start();
  htmx.trigger(document.body, "step");
});

start();
