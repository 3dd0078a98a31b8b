(() => {
  "use strict";
  const options = document.getElementById("form_options");
  // Beside the button, since the options are in a part of the form that is folded away.
  const button = options.form.querySelector("[type=submit]");
  button.parentElement.before(document.getElementById("multipath-choice").content);
  const checkbox = document.getElementById("multipath-checkbox");

  // CAPE ignores fields that it does not know, so the choice travels as an option.
  options.form.addEventListener("formdata", ({ formData }) => {
    if (!checkbox.checked) return;
    // Linux options, where there are any, take the place of the others.
    const field = formData.get("lin_options") ? "lin_options" : "options";
    formData.set(field, [formData.get(field), "multi-path=1"].filter(Boolean).join(","));
  });
})();
