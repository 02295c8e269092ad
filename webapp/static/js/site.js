// Small behaviours that any page asks for with a data attribute.

document.addEventListener("change", ({ target }) => {
  target.closest("form[data-submit-on-change]")?.requestSubmit();
  if (target.dataset.tickAll) {
    for (const box of target.form.querySelectorAll(`[name=${target.dataset.tickAll}]`)) box.checked = target.checked;
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) window.print();
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});

// A browser set to English drops a typed comma, which would make 1,5 bushes into 15.
document.addEventListener("beforeinput", (event) => {
  if (!event.data?.includes(",") || !event.target.matches("[type=number][step=any]")) return;
  event.preventDefault();
  document.execCommand("insertText", false, event.data.replace(",", "."));
});

// A second tap on a slow connection must not send the form again.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 4000);
});

function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  // navigator.clipboard does not exist on plain HTTP.
  if (document.execCommand("copy")) button.lastElementChild.textContent = button.dataset.copied;
}

for (const field of document.querySelectorAll("[data-guess-zone]")) {
  field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}

// What a scout took with no signal goes up from whichever page is opened next.
if (document.querySelector("[data-sign-out]") && localStorage.getItem("bluecast-outbox")) import("./outbox.js");
// The walking page's offline copy names the farm's blocks, and the phone may be passed on.
document.querySelector("[data-sign-out]")?.addEventListener("submit", () => globalThis.caches?.delete("walk"));

if (document.querySelector("[data-chart]")) import("./chart.js");
if (document.querySelector("[data-live]")) import("./live.js");
if (document.querySelector("[data-rows-of]")) import("./rows.js");
