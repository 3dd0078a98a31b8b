(() => {
  "use strict";
  const { form } = document.getElementById("form_options");
  form.querySelector("[type=submit]").parentElement.before(document.getElementById("multipath-choice").content);
  const checkbox = document.getElementById("multipath-checkbox");

  // These kinds of task have no file that runs.
  document.getElementById("submissionTabs").addEventListener("shown.bs.tab", ({ target }) => {
    checkbox.parentElement.hidden = ["#pcap", "#static", "#url"].includes(target.hash);
  });

  // CAPE ignores fields that it does not know, so the choice travels as an option.
  form.addEventListener("formdata", ({ formData }) => {
    if (!checkbox.checked || checkbox.parentElement.hidden) return;
    // Linux options, where there are any, take the place of the others.
    const field = formData.get("lin_options") ? "lin_options" : "options";
    formData.set(field, [formData.get(field), "multi-path=1"].filter(Boolean).join(","));
  });
})();
