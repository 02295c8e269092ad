// A choice from a list applies at once. Dates and ticks wait for the button: a date fires "change" while it is typed.

for (const form of document.querySelectorAll("form.lens")) {
  form.addEventListener("change", ({ target }) => target.matches("select") && form.requestSubmit());
}
