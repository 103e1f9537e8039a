// Picking and editing a draft. Unsent text is kept until the server has taken it.

const reply = document.querySelector("#reply textarea");
const keptBoxes = (within) => within.querySelectorAll("textarea[data-keep]");

for (const box of keptBoxes(document)) {
  box.value ||= drafts.load(box.dataset.keep) ?? "";
  box.addEventListener("input", () => drafts.save(box.dataset.keep, box.value));
}
document.querySelector(".turns")?.scrollTo(0, 1e9);

// Typed in as if by hand, so that Ctrl+Z brings back what a draft replaced.
function write(text, { replace }) {
  reply.focus();
  reply.setSelectionRange(replace ? 0 : reply.value.length, reply.value.length);
  document.execCommand("insertText", false, text);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { draft, append, copy, done, restores, text } = button?.dataset ?? {};
  if (reply && (draft || append)) write(draft || append, { replace: Boolean(draft) });
  if (restores) drafts.save(restores, text);
  if (copy) {
    // The clipboard API needs HTTPS, which an intranet may lack.
    document.getElementById(copy).select();
    if (document.execCommand("copy")) button.textContent = done;
    button.focus();
  }
});

document.addEventListener("keydown", (event) => {
  if (isComposing(event) || !event.target.matches("textarea")) return;
  if (event.key === "Escape") event.target.blur();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});

const forget = (form) => keptBoxes(form).forEach((box) => drafts.forget(box.dataset.keep));
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  const location = detail.xhr.getResponseHeader("HX-Redirect");
  // A redirect to the sign-in page means that nothing was saved.
  if (location === window.location.pathname) forget(detail.elt);
});
document.querySelector("form.paste")?.addEventListener("submit", ({ target }) => forget(target));
