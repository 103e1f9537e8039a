// What every page shares: shortcut keys, failed requests, and a few declarative attributes.

// Some input methods report their keys only through keyCode 229.
const isComposing = (event) => event.isComposing || event.keyCode === 229;
const isTyping = (event) => event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
const isShortcut = (event) =>
  !(isComposing(event) || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || event.repeat);
const keyCode = (event) => event.code.replace(/^Numpad(?=\d)/, "Digit").replace("NumpadEnter", "Enter");

function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  element.hidden = !message;
}

// data-key="KeyN" presses a button or enters a text box. Codes name physical keys, whatever the input language.
document.addEventListener("keydown", (event) => {
  if (!isShortcut(event) || event.shiftKey) return;
  if (keyCode(event) === "Enter" && event.target.matches("a, button, summary")) return;
  const target = document.querySelector(`[data-key="${CSS.escape(keyCode(event))}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("textarea, input:not([type=checkbox], [type=radio])")) target.focus();
  else target.click();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { status, responseText } = detail.xhr;
  const isPlainText = detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  if (status < 400 || (!isPlainText && [409, 422].includes(status))) {
    detail.shouldSwap = status !== 204;
    detail.isError = false;
    if (detail.requestConfig.verb !== "get" || toast.byPoll) toast("");
  } else {
    toast(isPlainText ? responseText : document.body.dataset.offline);
    toast.byPoll = detail.requestConfig.verb === "get";
  }
});

// A job that ends redraws its page, which would cancel a link that she has just followed. A download leaves her
// on the page, so after a while the next poll may redraw it.
const LEAVING_MS = 3000;
let leftAt = -Infinity;
addEventListener("beforeunload", () => (leftAt = performance.now()));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { xhr, requestConfig } = event.detail;
  const redraws = requestConfig.verb === "get" && xhr.getResponseHeader("HX-Refresh");
  if (redraws && performance.now() - leftAt < LEAVING_MS) event.preventDefault();
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ detail }) => {
    toast(document.body.dataset.offline);
    toast.byPoll = detail.requestConfig.verb === "get";
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-max-bytes]")) {
    target.setCustomValidity(target.files[0]?.size > target.dataset.maxBytes ? target.dataset.tooLarge : "");
  }
  if (target.matches("[data-check-all]")) {
    target.form.querySelectorAll("[type=checkbox]").forEach((box) => (box.checked = target.checked));
  }
  target.closest("form[data-submit-on-change]")?.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const { confirm: question, forgetDrafts } = event.target.dataset;
  if (question && !confirm(question)) event.preventDefault();
  if (forgetDrafts !== undefined) drafts.takeAll();
});

// The content security policy forbids style attributes, so a bar states its length in data-share.
function drawShares() {
  for (const element of document.querySelectorAll("[data-share]")) {
    element.style.setProperty("--share", element.dataset.share);
  }
}
document.addEventListener("htmx:afterSwap", drawShares);
drawShares();

const download = document.querySelector("a[data-download-now]");
if (download) {
  // Without the query string, reloading the page does not fetch the file again.
  history.replaceState(null, "", location.pathname);
  download.click();
}

for (const link of document.querySelectorAll(".top nav a")) {
  if (link.pathname === "/" ? location.pathname === "/" : location.pathname.startsWith(link.pathname)) {
    link.setAttribute("aria-current", "page");
  }
}
