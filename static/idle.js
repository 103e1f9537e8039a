// The server decides when a session ends. This tells it that somebody is here, and clears the screen once it has ended.

(() => {
  const { user, draftsKey, csrf, secondsLeft, noteEvery, session, signIn } = document.documentElement.dataset;
  const ASK_EVERY_MS = 60_000;
  const PATIENCE_MS = 5000;
  const SEALED = `sealed:${user}`;
  let deadline = Date.now() + secondsLeft * 1000;
  let asked = Date.now();
  let reported = Date.now();
  let isAsking = false;
  let isLeaving = false;
  let sawPerson = false;

  // Browsers offer encryption only over HTTPS and on the server's own machine.
  async function cipher(operation, iv, bytes) {
    const raw = Uint8Array.from(draftsKey.match(/../g), (pair) => parseInt(pair, 16));
    const key = await crypto.subtle.importKey("raw", raw, "AES-GCM", false, [operation]);
    return new Uint8Array(await crypto.subtle[operation]({ name: "AES-GCM", iv }, key, bytes));
  }
  const toText = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const toBytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

  async function seal(contents) {
    if (!crypto.subtle) return { contents };
    const iv = crypto.getRandomValues(new Uint8Array(12));
    return { iv: toText(iv), text: toText(await cipher("encrypt", iv, new TextEncoder().encode(JSON.stringify(contents)))) };
  }

  async function unseal({ contents, iv, text }) {
    return contents ?? JSON.parse(new TextDecoder().decode(await cipher("decrypt", toBytes(iv), toBytes(text))));
  }

  // The query can name a patient, so it is sealed with the input and kept out of the address bar.
  async function leave() {
    if (isLeaving) return;
    isLeaving = true;
    document.body.hidden = true;
    document.title = "";
    try {
      keepForms();
      const contents = { path: location.pathname, query: location.search, entries: drafts.takeAll() };
      if (contents.query || contents.entries.length) sessionStorage.setItem(SEALED, JSON.stringify(await seal(contents)));
    } finally {
      location.replace(`${signIn}?ended&next=${encodeURIComponent(location.pathname)}`);
    }
  }

  async function resume(sealed) {
    sessionStorage.removeItem(SEALED);
    // A restored installation has another key.
    const { path, query, entries } = await unseal(sealed).catch(() => ({ entries: [] }));
    entries.forEach(([key, value]) => sessionStorage.setItem(key, value));
    // Drawn again, since this page's scripts have already looked for their drafts.
    if (path === location.pathname) location.replace(path + query);
  }

  async function ask() {
    const method = sawPerson ? "POST" : "GET";
    if (sawPerson) reported = Date.now();
    [isAsking, sawPerson, asked] = [true, false, Date.now()];
    const stop = new AbortController();
    setTimeout(() => stop.abort(), PATIENCE_MS);
    try {
      const headers = { "X-CSRFToken": csrf, "HX-Request": "true" };
      const response = await fetch(session, { method, headers, signal: stop.signal });
      // Somebody has signed in from another tab, which outdates this page's forms.
      if (response.status === 403) return leave();
      const answer = await response.json();
      deadline = String(answer.user) === user ? Date.now() + answer.secondsLeft * 1000 : 0;
    } catch {
      // Without an answer the deadline stands.
      sawPerson ||= method === "POST";
    }
    if (Date.now() >= deadline) leave();
    isAsking = false;
  }

  // By the clock and not by a long timer, which stops while the computer sleeps.
  setInterval(() => {
    const isDue = Date.now() >= Math.min(deadline, sawPerson ? reported + noteEvery * 1000 : asked + ASK_EVERY_MS);
    if (isDue && !isAsking && !isLeaving) ask();
  }, 500);

  for (const type of ["keydown", "pointerdown", "wheel", "input"]) {
    document.addEventListener(type, (event) => (sawPerson ||= event.isTrusted), { capture: true, passive: true });
  }

  document.addEventListener(
    "htmx:beforeOnLoad",
    (event) => {
      if (!event.detail.xhr.getResponseHeader("HX-Redirect")?.startsWith(signIn)) return;
      event.preventDefault();
      leave();
    },
    { capture: true },
  );

  // The Back button can revive a page without asking the server.
  window.addEventListener("pageshow", ({ persisted }) => persisted && ask());

  const sealed = JSON.parse(sessionStorage.getItem(SEALED));
  if (sealed) resume(sealed);
})();
