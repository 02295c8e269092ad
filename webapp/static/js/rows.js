// Fills each select[data-rows-of] with the rows of the block that is chosen in the select which it names.

const rowsByBlock = JSON.parse(document.getElementById("rows-by-block").textContent);

for (const rows of document.querySelectorAll("select[data-rows-of]")) {
  const blocks = rows.form.elements[rows.dataset.rowsOf];
  const unknown = rows.options[0];
  const fill = () => {
    const chosen = rows.value;
    const options = (rowsByBlock[blocks.value] ?? []).map(([id, name]) => new Option(name, id));
    rows.replaceChildren(unknown, ...options);
    rows.value = options.some(({ value }) => value === chosen) ? chosen : "";
  };
  blocks.addEventListener("change", fill);
  addEventListener("pageshow", fill); // going back restores the block without a change event
  fill();
}
