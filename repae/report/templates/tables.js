// Sorting and filtering of tables.
const collator = new Intl.Collator("en", { numeric: true });

function leadingNumber(text) {
  return parseFloat(text.replaceAll(",", "").replace("−", "-").replace("∞", "Infinity"));
}

function sortBy(heading, body) {
  const ascending = heading.ariaSort !== "ascending";
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";
  const compare = heading.matches(".number, .of-interval")
    ? (a, b) => leadingNumber(a) - leadingNumber(b) || 0
    : collator.compare;
  const rows = [...body.rows].map(row => [row.cells[heading.cellIndex].textContent.trim(), row]);
  // Empty cells go last, whichever way the column is sorted.
  rows.sort(([a], [b]) => !a - !b || (ascending ? compare(a, b) : compare(b, a)));
  body.replaceChildren(...rows.map(([, row]) => row));
}

function holdsAll(text, query) {
  const folded = text.toLowerCase();
  return query.toLowerCase().split(/\s+/).every(word => folded.includes(word));
}

function setUpTable(holder) {
  const body = holder.querySelector("tbody");
  for (const heading of holder.querySelectorAll("th")) {
    heading.onclick = () => sortBy(heading, body);
    for (const row of body.rows) row.cells[heading.cellIndex].className = heading.className;
  }
  holder.querySelector("input")?.addEventListener("input", ({ target }) => {
    const rows = [...body.rows];
    for (const row of rows) {
      row.hidden = !holdsAll([...row.cells].map(cell => cell.textContent).join(" "), target.value);
    }
    const count = rows.filter(row => !row.hidden).length;
    holder.querySelector("output").value = target.value ? `${count} of ${rows.length} rows match.` : "";
  });
}
