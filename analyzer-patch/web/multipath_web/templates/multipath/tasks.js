// Labels the tasks on a page: a badge in each row of a list, and a banner where the page has a place for one.
(async () => {
  "use strict";
  const make = (tag, className, textContent, more) => Object.assign(document.createElement(tag), { className, textContent }, more);
  const badge = (label) => {
    const element = make(label.link ? "a" : "span", "badge text-decoration-none me-2", `multi-path: ${label.badge}`, { href: label.link, title: label.text });
    Object.assign(element.style, label.style);
    return element;
  };

  const choice = document.getElementById("multipath-trials");
  if (choice) {
    choice.checked = /\bmultipath_trials=1/.test(document.cookie);
    choice.addEventListener("change", () => {
      document.cookie = `multipath_trials=${choice.checked ? 1 : ""}; path=/; samesite=lax`;
      location.assign("/analysis/");
    });
  }

  const banners = [...document.querySelectorAll("[data-multipath-task]")].map((banner) => [banner.dataset.multipathTask, banner]);
  const rows = banners.length ? [] : [...document.querySelectorAll("tbody tr")].map((row) => [row.cells[0]?.textContent.trim(), row]);
  const ids = [...banners, ...rows].map(([id]) => id).filter((id) => /^\d+$/.test(id));
  const labels = ids.length ? await fetch(`/multipath/labels/?tasks=${ids}`).then((reply) => reply.json()).catch(() => ({})) : {};

  for (const [id, row] of rows) {
    if (Object.hasOwn(labels, id)) row.cells[3]?.append(document.createElement("br"), badge(labels[id]));
  }
  for (const [id, banner] of banners) {
    const label = labels[id];
    if (!label) continue;
    banner.replaceChildren(banners.length > 1 ? `Task ${id}: ` : "", badge(label), label.text + " ");
    if (label.link) banner.append(make("a", "text-info fw-bold", "See the campaign.", { href: label.link }));
    banner.hidden = false;
  }
})();
