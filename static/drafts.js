// Unsent input, kept in this tab for this user, so that it survives a reload or having to sign in again.

const drafts = {
  key: (name) => `draft:${document.documentElement.dataset.user}:${name}`,
  save: (name, value) => sessionStorage.setItem(drafts.key(name), JSON.stringify(value)),
  load: (name) => JSON.parse(sessionStorage.getItem(drafts.key(name))),
  forget: (name) => sessionStorage.removeItem(drafts.key(name)),
  takeAll() {
    const hers = Object.entries(sessionStorage).filter(([key]) => key.startsWith(drafts.key("")));
    hers.forEach(([key]) => sessionStorage.removeItem(key));
    return hers;
  },
};

// Ordinary forms need no script of their own: they are saved when the session ends, and filled in again after it.
const keepForms = (() => {
  // Review cards, ratings and plain versions keep their own drafts. Forms that submit on change have nothing unsent.
  const EXEMPT = "[data-item], [data-draft], #rating, [data-submit-on-change]";
  const UNKEPT = "button, [type=hidden], [type=password], [type=file], [autocomplete=one-time-code], [readonly]";
  const SUBMITTED = "submitted-forms";
  const draftName = `forms:${location.pathname}`;
  const touched = new WeakSet();

  const forms = () => [...document.querySelectorAll("main form")].filter((form) => !form.matches(EXEMPT));
  const fields = (form) => [...form.querySelectorAll(`:is(input, select, textarea)[name]:not(${UNKEPT})`)];
  const isTick = (field) => ["checkbox", "radio"].includes(field.type);
  const fieldName = (field) => (isTick(field) ? `${field.name}=${field.value}` : field.name);
  const valueOf = (field) => (isTick(field) ? field.checked : field.value);

  // Hidden fields say what a form is about, so input never lands on another item or on a newer decision.
  function formName(form) {
    const hidden = [...form.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken], [name=skipped])")];
    const target = form.getAttribute("action") ?? form.getAttribute("hx-post");
    return JSON.stringify([target, form.method, ...hidden.map(({ name, value }) => [name, value])]);
  }

  function keep() {
    // A form that came back with an error holds input too.
    const edited = forms().filter((form) => touched.has(form) || form.querySelector(".errorlist, .notice.error"));
    const values = (form) => Object.fromEntries(fields(form).map((field) => [fieldName(field), valueOf(field)]));
    if (edited.length) drafts.save(draftName, Object.fromEntries(edited.map((form) => [formName(form), values(form)])));
  }

  function fill(kept) {
    const changed = [];
    for (const form of forms()) {
      const values = kept[formName(form)] ?? {};
      for (const field of fields(form).filter((each) => fieldName(each) in values)) {
        const value = values[fieldName(field)];
        delete values[fieldName(field)];
        if (value === valueOf(field)) continue;
        field[isTick(field) ? "checked" : "value"] = value;
        field.closest("details")?.setAttribute("open", "");
        changed.push(field);
      }
    }
    for (const type of ["input", "change"]) changed.forEach((field) => field.dispatchEvent(new Event(type, { bubbles: true })));
  }

  for (const type of ["input", "change"]) {
    document.addEventListener(type, ({ target }) => target.form && touched.add(target.form), { capture: true });
  }

  // The session may have ended a moment ago. The next page knows: only then is nobody signed in.
  document.addEventListener("submit", ({ target }) => {
    if (!document.documentElement.dataset.user || target.matches("[hx-post]") || !forms().includes(target)) return;
    keep();
    sessionStorage.setItem(SUBMITTED, drafts.key(draftName));
  });
  if (document.documentElement.dataset.user) sessionStorage.removeItem(sessionStorage.getItem(SUBMITTED));
  sessionStorage.removeItem(SUBMITTED);

  const kept = drafts.load(draftName);
  drafts.forget(draftName);
  if (kept) {
    window.addEventListener("load", () => fill(kept));
    // Some fields appear only once another has been chosen.
    document.addEventListener("htmx:afterSettle", () => fill(kept));
  }
  return keep;
})();
