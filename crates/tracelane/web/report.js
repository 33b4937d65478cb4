// Sorts the report's table by the heading that is clicked, and enlarges pictures.

/**
 * @param {HTMLTableRowElement} first
 * @param {HTMLTableRowElement} second
 * @param {number} column
 * @returns {number}
 */
function compareRows(first, second, column) {
  const [a, b] = [first.cells[column], second.cells[column]];
  if (a.dataset.value === undefined) {
    return a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  }
  return Number(a.dataset.value) - Number(b.dataset.value);
}

const headings = document.querySelectorAll("th");
for (const heading of headings) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    for (const body of document.querySelectorAll("tbody")) {
      body.append(...[...body.rows].sort((a, b) => sign * compareRows(a, b, heading.cellIndex)));
    }
  });
}

for (const picture of document.querySelectorAll(".picture")) {
  picture.addEventListener("click", () => {
    picture.parentElement?.classList.toggle("enlarged");
    picture.scrollIntoView({ block: "nearest" });
  });
}
