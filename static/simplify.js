// Editing a plain version: fact checks while typing, and edits that survive a reload.

const CHECK_DELAY_MS = 350;

document.getElementById("print")?.addEventListener("click", () => print());

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) {
    document.querySelector("[data-submit-key]")?.click();
  }
});

const editor = document.getElementById("sentences");
if (editor) {
  const boxes = [...editor.querySelectorAll("textarea")];
  const timers = new Map();
  const isEdited = () => boxes.some((box) => box.value !== box.defaultValue);
  // One at a time, so that the last answer is about the latest text.
  let checking = Promise.resolve();

  function check(box) {
    const values = { number: boxes.indexOf(box), texts: boxes.map(({ value }) => value) };
    return htmx.ajax("POST", editor.dataset.check, { source: box, values, swap: "none" }).catch(() => {});
  }

  function edited(box) {
    box.previousElementSibling.textContent = box.value;
    clearTimeout(timers.get(box));
    timers.set(box, setTimeout(() => (checking = checking.then(() => check(box))), CHECK_DELAY_MS));
    // What she vouched for, or what would be printed, is no longer what she sees.
    document.getElementById("acknowledge").replaceChildren();
    document.getElementById("handout")?.toggleAttribute("hidden", isEdited());
  }

  editor.addEventListener("input", ({ target }) => {
    if (!boxes.includes(target)) return;
    edited(target);
    drafts.save(editor.dataset.draft, boxes.map(({ value }) => value));
  });

  (drafts.load(editor.dataset.draft) ?? []).forEach((text, number) => {
    if (boxes[number].value === text) return;
    boxes[number].value = text;
    edited(boxes[number]);
  });

  document.querySelector("[data-discards-edits]")?.addEventListener("submit", (event) => {
    if (isEdited() && !confirm(event.target.dataset.discardsEdits)) event.preventDefault();
  });
}
