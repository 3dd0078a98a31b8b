(() => {
  "use strict";
  const POLL_MS = 5000;
  const part = (name) => document.getElementById("multipath-" + name);

  // After CAPE's own tabs, which keep their keyboard shortcuts.
  [...document.querySelectorAll("#reportTabs [role=tab]")].at(-1).parentElement.after(part("item").content);
  document.getElementById("overview").after(part("pane").content);
  const pane = document.getElementById("multipath");

  const shown = {};
  let timer;
  let requests = 0;

  // An update leaves open what the analyst has unfolded.
  function show(name, html) {
    if (shown[name] === html) return;
    shown[name] = html;
    const folds = () => [...part(name).querySelectorAll("details")].map((fold, i) => [fold.id || i, fold]);
    const wasOpen = new Map(folds().map(([key, fold]) => [key, fold.open]));
    part(name).innerHTML = html;
    for (const [key, fold] of folds()) fold.open = wasOpen.get(key) ?? fold.open;
  }

  async function ask(url, options) {
    try {
      const reply = await fetch(url, { ...options, redirect: "manual" });
      if (reply.type === "opaqueredirect") return { error: "You are logged out. Reload the page to log in." };
      const content = await reply.json().catch(() => ({ error: `CAPE answered with HTTP ${reply.status}. Reload the page.` }));
      return { live: reply.status >= 500, ...content };
    } catch {
      return { error: "CAPE is not answering.", live: true };
    }
  }

  async function update(url = pane.dataset.url, options = {}) {
    clearTimeout(timer);
    const request = ++requests;
    const tab = await ask(url, options);
    if (request !== requests) return;
    part("error").hidden = !tab.error;
    part("error").textContent = tab.error ?? "";
    if (!tab.error) {
      show("bar", tab.bar);
      show("view", tab.view);
    }
    // After a refused action the next update would wipe the reason.
    if (tab.live && !(tab.error && options.method)) timer = setTimeout(poll, POLL_MS);
  }

  function poll() {
    if (pane.classList.contains("active") && !document.hidden) update();
  }

  part("tab").addEventListener("shown.bs.tab", poll);
  document.addEventListener("visibilitychange", poll);
  part("bar").addEventListener("submit", async (event) => {
    event.preventDefault();
    const { target: form, submitter: button } = event;
    button.disabled = true;
    await update(form.action, { method: "POST", body: new FormData(form), headers: { "X-CSRFToken": pane.dataset.csrf } });
    button.disabled = false;
  });
  if (location.hash === "#multipath") bootstrap.Tab.getOrCreateInstance(part("tab")).show();
})();
