// The term review card: picking by number, searching, prompts, and keeping unsent input.

const byId = (id) => document.getElementById(id);
const boxes = () => [...document.querySelectorAll("#options input")];
const results = () => [...document.querySelectorAll("#found .option")];
const draftName = () => `term:${byId("step").dataset.item}`;
let chosenByDoctor = false;
let takeFirstResult = false;

function pick(box, keepOthers) {
  if (!keepOthers) boxes().forEach((other) => (other.checked = false));
  box.checked = keepOthers ? !box.checked : true;
  changed();
}

// A term found by search replaces the machine's suggestion, and joins any that she chose herself.
function takeResult(option) {
  const found = option.querySelector("input");
  const box = boxes().find((other) => other.value === found.value) ?? byId("options").appendChild(option).control;
  box.checked = false;
  option.classList.remove("current");
  closeSearch();
  pick(box, chosenByDoctor);
}

function closeSearch() {
  takeFirstResult = false;
  byId("find").value = "";
  byId("find").blur();
  byId("found").replaceChildren();
}

function openPrompt(action, text = "") {
  const input = byId("prompt").querySelector("input");
  byId("prompt").hidden = false;
  byId("prompt").querySelector("button").value = action;
  input.placeholder = document.querySelector(`[data-prompt="${action}"]`).dataset.hint;
  input.value = text;
  input.focus();
}

function changed() {
  chosenByDoctor = true;
  saveDraft();
}

function saveDraft() {
  const options = boxes().map((box) => ({ html: box.parentElement.outerHTML, checked: box.checked }));
  const prompt = byId("prompt");
  const action = prompt.hidden ? null : prompt.querySelector("button").value;
  drafts.save(draftName(), { options, action, text: prompt.querySelector("input").value, chosenByDoctor });
}

function restoreDraft() {
  const draft = byId("step") && drafts.load(draftName());
  chosenByDoctor = Boolean(draft?.chosenByDoctor);
  if (!draft) return;
  byId("options").innerHTML = draft.options.map((option) => option.html).join("");
  boxes().forEach((box, index) => (box.checked = draft.options[index].checked));
  if (draft.action) openPrompt(draft.action, draft.text);
}

function onSearchKey(event) {
  const options = results();
  const current = options.findIndex((option) => option.classList.contains("current"));
  if (event.key === "Escape") closeSearch();
  else if (event.key === "Enter") {
    // A quick typist presses Enter before the results for her last letter have come.
    const upToDate = byId("found").firstElementChild?.dataset.query === event.target.value.trim();
    if (!upToDate) takeFirstResult = true;
    else if (options[current]) takeResult(options[current]);
  } else if (["ArrowDown", "ArrowUp"].includes(event.key) && options.length) {
    const next = (current + (event.key === "ArrowDown" ? 1 : options.length - 1)) % options.length;
    options.forEach((option, index) => option.classList.toggle("current", index === next));
  } else {
    takeFirstResult = false;
    return;
  }
  event.preventDefault();
}

function onPromptKey(event) {
  if (event.key === "Enter") {
    event.preventDefault();
    if (!isComposing(event)) byId("prompt").querySelector("button").click();
  } else if (event.key === "Escape" && !isComposing(event)) {
    byId("prompt").hidden = true;
    event.target.blur();
    saveDraft();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("#prompt input")) onPromptKey(event);
  else if (event.target.id === "find" && !isComposing(event)) onSearchKey(event);
  else if (isShortcut(event)) {
    const box = boxes()[keyCode(event).match(/^Digit([1-9])$/)?.[1] - 1];
    if (box) pick(box, event.shiftKey);
  }
});

document.addEventListener("click", (event) => {
  const result = event.target.closest("#found .option");
  const action = event.target.closest("[data-prompt]")?.dataset.prompt;
  if (result) {
    event.preventDefault();
    takeResult(result);
  } else if (action === "propose") {
    if (!chosenByDoctor) boxes().forEach((box) => (box.checked = false));
    openPrompt(action, document.querySelector(".wording").textContent);
  } else if (action) openPrompt(action);
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("#options input")) changed();
  else if (target.matches("#prompt input")) saveDraft();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt.id === "step" && detail.xhr.status === 200) drafts.forget(draftName());
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.id === "card") {
    history.replaceState(null, "", location.pathname);
    restoreDraft();
    htmx.trigger(document.body, "step");
  } else if (detail.target.id === "found" && results().length) {
    results()[0].classList.add("current");
    const upToDate = byId("found").firstElementChild.dataset.query === byId("find").value.trim();
    if (takeFirstResult && upToDate) takeResult(results()[0]);
  }
});

restoreDraft();
