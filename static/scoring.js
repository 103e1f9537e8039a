// The rating page: arrow keys for the rubric, its totals, and a draft of whatever has not been saved.

const ratingForm = () => document.getElementById("rating");
const tickBoxes = (form) => [...form.querySelectorAll("[type=checkbox]")];
let shownDraft;

function showTotals(form) {
  for (const output of form.querySelectorAll("[data-sums]")) {
    const ticked = [...form.querySelectorAll(`[name=${output.dataset.sums}]:checked`)];
    output.value = ticked.reduce((sum, box) => sum + Number(box.closest("tr").dataset.points), 0);
  }
  if (form.elements.neither) form.elements.neither.disabled = Boolean(form.querySelector("#rubric :checked"));
}

function restoreDraft() {
  const form = ratingForm();
  shownDraft = form?.getAttribute("action");
  if (!form) return;
  const draft = drafts.load(shownDraft);
  if (draft) {
    form.elements.comment.value = draft.comment;
    tickBoxes(form).forEach((box, index) => (box.checked = draft.ticks[index]));
  }
  showTotals(form);
}

document.addEventListener("input", ({ target: { form } }) => {
  if (!form || form !== ratingForm()) return;
  drafts.save(shownDraft, { comment: form.elements.comment.value, ticks: tickBoxes(form).map((box) => box.checked) });
  showTotals(form);
});

// The page changes only when the server has saved it.
document.addEventListener("htmx:afterSwap", () => {
  drafts.forget(shownDraft);
  restoreDraft();
});

document.addEventListener("focusin", ({ target }) => {
  const row = target.closest("#rubric tbody tr");
  if (!row) return;
  document.querySelector("#rubric .current").classList.remove("current");
  row.classList.add("current");
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !isComposing(event)) event.target.blur();
  const row = document.querySelector("#rubric .current");
  if (!row || !isShortcut(event)) return;
  const [left, right] = row.querySelectorAll("input");
  const ticked = { ArrowLeft: left, ArrowRight: right }[event.key];
  const neighbour = { ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling }[event.key];
  const box = ticked ?? neighbour?.querySelector("input");
  if (!box) return;
  event.preventDefault();
  box.focus();
  ticked?.click();
});

restoreDraft();
