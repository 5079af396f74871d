// Tables that sort by any column, and stay quick however many rows they have.
"use strict";

const PAGE_ROWS = 100;

/**
 * A column is {label, value(row), show(value, row), numeric, optional, fixed}. An optional column is left out when it
 * is empty, and a fixed one does not sort. With `search`, a long table gets a field that filters its rows.
 */
function table(rows, allColumns, { search = false, limit = PAGE_ROWS } = {}) {
  const isEmpty = (value) => value == null || value === "";
  const columns = allColumns.filter(
    (column) => column && !(column.optional && rows.every((row) => isEmpty(column.value(row)))),
  );
  const body = h("tbody");
  const more = h("p.more");
  let [sortedBy, direction, query, shown] = [null, 1, "", limit];

  function compare(a, b) {
    const [x, y] = [sortedBy.value(a), sortedBy.value(b)];
    if (isEmpty(x) || isEmpty(y)) return isEmpty(x) - isEmpty(y);
    return direction * (typeof x === "number" ? x - y : naturally(x, y));
  }

  function cell(column, row) {
    const value = column.value(row);
    const text = isEmpty(value) ? NOTHING : value;
    return h(column.numeric ? "td.numeric" : "td", column.show ? column.show(value, row) : text);
  }

  function draw() {
    const matches = (row) =>
      columns.some((column) => !column.numeric && `${column.value(row) ?? ""}`.toLowerCase().includes(query));
    const found = query ? rows.filter(matches) : [...rows];
    if (sortedBy) found.sort(compare);
    fill(
      body,
      found.slice(0, shown).map((row) =>
        h(
          "tr",
          columns.map((column) => cell(column, row)),
        ),
      ),
    );
    fill(
      more,
      found.length > shown && [
        `The first ${number(shown)} of ${number(found.length)} rows. `,
        button("Show more", extend),
      ],
    );
    if (query && !found.length) fill(more, "Nothing matches.");
  }

  function extend() {
    shown += 5 * PAGE_ROWS;
    draw();
  }

  function heading(column) {
    const element = h(column.numeric ? "th.numeric" : "th", { scope: "col" });
    function sort() {
      const usual = column.numeric ? -1 : 1;
      direction = sortedBy === column ? -direction : usual;
      sortedBy = column;
      for (const other of element.parentNode.children) other.removeAttribute("aria-sort");
      element.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      draw();
    }
    return fill(
      element,
      column.fixed || rows.length < 3 ? column.label : button(column.label, sort, { title: "Sort" }),
    );
  }

  function oninput(event) {
    query = event.target.value.trim().toLowerCase();
    draw();
  }

  draw();
  return h(
    ".table",
    search &&
      rows.length > 15 &&
      h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the table", oninput }),
    h(".scroll", h("table", h("thead", h("tr", columns.map(heading))), body)),
    more,
  );
}

const textColumn = (label, name, show) => ({
  label,
  value: (row) => row[name],
  optional: true,
  show: show && ((value, row) => (value ? show(value, row) : NOTHING)),
});
const numberColumn = (label, name, show = (value) => number(value)) => ({
  label,
  value: (row) => row[name],
  show: (value, row) => show(value, row),
  numeric: true,
});
