// Tables that follow an edit, as in outputs/html/blocks.py, and that can be taken away whole.
import { addCopy, download, element, inside, setText } from "./elements.js";
import { show, unrounded } from "./formats.js";
import { numeric } from "./operations.js";

/**
 * For each value, the class that shades its cell, and how strongly from 0 to 1.
 * @param {string | undefined} shading
 * @param {Single[]} values
 * @returns {[string, number][]}
 */
function shades(shading, values) {
  const numbers = values.map(numeric);
  const longest = Math.max(0, ...numbers.filter(Number.isFinite)) || 1;
  return numbers.map((number, row) => {
    if (shading === "bar") return ["bar", number / longest];
    if (shading === "heat") return number < 1 ? ["cold", 1 - number] : ["hot", (number - 1) / 3];
    return [shading ? `status-${String(values[row]).toLowerCase()}` : "", 0];
  });
}

/**
 * A field as a spreadsheet will read it back. Text that it would take for a formula gains an apostrophe.
 * @param {Single} value
 */
function field(value) {
  const text = unrounded(value);
  if (typeof value !== "string") return text;
  const inert = /^\s*([=@]|[+-].*[a-z(])/i.test(text) ? `'${text}` : text;
  return /[",;\t\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/**
 * The rows or cells of an element, as many as are wanted. Keeping them spares the browser most of its layout.
 * @param {HTMLElement} parent
 * @param {number} count
 */
function resized(parent, count) {
  const tag = parent.matches("tbody") ? "tr" : parent.closest("thead") ? "th" : "td";
  while (parent.children.length > count) parent.lastElementChild?.remove();
  while (parent.children.length < count) parent.append(element(tag, ""));
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/**
 * @param {HTMLElement} cell
 * @param {string} className
 * @param {string} text
 * @param {number} [strength]
 */
function fill(cell, className, text, strength = 0) {
  if (cell.className !== className) cell.className = className;
  if (strength > 0) cell.style.setProperty("--strength", `${Math.round(Math.min(strength, 1) * 100)}`);
  else cell.removeAttribute("style");
  setText(cell, text);
}

/** @type {(block: HTMLElement, view: TableView, read: Reader) => Binding} */
export function bindTable(block, view, read) {
  const table = /** @type {HTMLTableElement} */ (inside(block, "table"));
  const unreal = new Set(view.unreal);
  /** @param {number} row */
  const isReal = (row) => (view.real === undefined ? !unreal.has(row) : read.rows(view.real)[row]);
  const realRows = () => [...read.rows(view.columns[0].values).keys()].filter(isReal);
  /** @param {number[]} rows */
  const columnsWithValues = (rows) =>
    view.columns.filter((column) => rows.some((row) => !Number.isNaN(read.rows(column.values)[row])));

  /** @param {string} separator */
  const asText = (separator) => {
    const columns = columnsWithValues(realRows());
    const lines = realRows().map((row) => columns.map((column) => read.rows(column.values)[row]));
    const header = columns.map((column) => column.label);
    return [header, ...lines].map((line) => `${line.map(field).join(separator)}\r\n`).join("");
  };
  const name = String(inside(block, ".table").ariaLabel);
  inside(block, ".download").onclick = () => download(name, "csv", `\ufeff${asText(",")}`);
  addCopy(block, () => asText("\t"));

  function draw() {
    const marks = view.marks.map(({ label, row }) => ({ label, row: numeric(read.single(row)) - 1 }));
    const wanted = new Set([...view.shown, ...unreal, ...marks.map((mark) => mark.row)]);
    const rows = realRows().filter((row) => wanted.has(row));
    const columns = columnsWithValues(rows);
    const [head, foot] = [table.tHead, table.tFoot].map(
      (part) => part && resized(part.rows[0], columns.length),
    );
    const lines = resized(table.tBodies[0], rows.length).map((line) => resized(line, columns.length));
    for (const [at, column] of columns.entries()) {
      const [format, values] = [read.format(column.format), rows.map((row) => read.rows(column.values)[row])];
      const kind = column.kind ?? "";
      const total = column.total === undefined ? "" : show(format, read.single(column.total));
      if (head) fill(head[at], kind, column.label);
      if (foot) fill(foot[at], kind, at ? total : "Total");
      shades(column.shading, values).forEach(([shade, strength], line) => {
        const isRemark = !format.is_text && typeof values[line] === "string";
        fill(
          lines[line][at],
          `${kind} ${isRemark ? "remark" : shade}`.trim(),
          show(format, values[line]),
          strength,
        );
      });
    }
    lines.forEach(([first], at) => {
      const labels = marks.filter((mark) => mark.row === rows[at]).map((mark) => mark.label);
      if (labels.length) first.prepend(element("mark", "", labels.join(", ")), " ");
    });
    table.style.setProperty("--columns", `${columns.length}`);
    block.querySelector(".count")?.replaceChildren(`${rows.length}`);
  }

  const steps = view.columns.flatMap((column) => [column.values, column.total]);
  return { steps: [...steps, view.real, ...view.marks.map((mark) => mark.row)], draw };
}
