// Reads a chart aloud or on screen, at the place that a pointer or the arrow keys pick.
import { element, inside } from "./elements.js";
import { show } from "./formats.js";

const REFERENCE_STYLES = ["baseline", "ideal"];
const PULL_OF_A_MARKER = 5;
/** @type {Record<string, number>} */
const MOVES = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };

/**
 * A series at some x: its own point there, or else the place on the line between two of its points.
 * @param {Point[]} points
 * @param {number} x
 * @param {boolean} isLine
 * @returns {Point | undefined}
 */
function pointAt(points, x, isLine) {
  const exact = points.find((point) => Math.abs(point.x - x) < 1e-12);
  const next = points.findIndex((point, at) => at > 0 && (point.x - x) * (points[at - 1].x - x) < 0);
  if (exact || !isLine || next < 0) return exact;
  const [a, b] = [points[next - 1], points[next]];
  /** @param {"y" | "across" | "down"} key */
  const between = (key) => a[key] + ((b[key] - a[key]) * (x - a.x)) / (b.x - a.x);
  return { row: -1, x, y: between("y"), across: between("across"), down: between("down") };
}

/** @param {Format} format */
const finer = (format) => (format.prefix ? format : { ...format, decimals: format.decimals + 1 });

/**
 * Returns the function that hides the tooltip.
 * @param {HTMLElement} plot
 * @param {ChartView} view
 * @param {Reader} read
 * @param {() => { points: Point[][] }} measure
 */
export function addTooltip(plot, view, read, measure) {
  const svg = /** @type {SVGSVGElement} */ (inside(plot, "svg"));
  const tip = Object.assign(element("div", "tip"), { role: "status" });
  const rings = document.createElementNS(svg.namespaceURI, "path");
  rings.classList.add("rings");
  plot.append(tip);
  svg.append(rings);
  Object.assign(plot, { tabIndex: 0, role: "application" });
  plot.ariaLabel = `${plot.dataset.title}. The arrow keys read it point by point.`;
  let current = -1;

  /** @param {(stops: { point: Point, series: SeriesView }[]) => number} pick */
  function point(pick) {
    const drawn = measure()
      .points.map((points, at) => ({ points, series: view.series[at] }))
      .filter(({ points, series }) => points.length && !REFERENCE_STYLES.includes(series.style));
    const stops = drawn
      .filter(({ series }, at) => at === 0 || view.every || series.style === "point")
      .flatMap(({ points, series }) => points.map((point) => ({ point, series })))
      .sort((a, b) => a.point.x - b.point.x)
      .filter(({ point }, at, all) => !view.every || point.x !== all[at - 1]?.point.x);
    if (!stops.length) return;
    current = Math.min(Math.max(pick(stops), 0), stops.length - 1);
    const stop = stops[current];
    const found = drawn.flatMap(({ points, series }) => {
      const isLine = !view.every && series.style !== "point";
      const point = series === stop.series ? stop.point : pointAt(points, stop.point.x, isLine);
      return point ? [{ point, series }] : [];
    });
    const lines = found.map(({ point, series }) => {
      const detail = series.hover === undefined ? "" : read.rows(series.hover)[point.row];
      return `${series.name}: ${show(finer(read.format(view.y.format)), point.y)}${detail ? ` (${detail})` : ""}`;
    });
    const format = read.format(view.x.format);
    const heading = show(view.every ? format : finer(format), read.rows(stop.series.x)[stop.point.row]);
    tip.textContent = [heading, ...lines].join("\n");
    tip.classList.toggle("low", stop.point.down < view.frame[3] / 2);
    rings.setAttribute("d", found.map(({ point }) => `M${point.across} ${point.down}h0`).join(""));
  }

  function hide() {
    tip.replaceChildren();
    rings.removeAttribute("d");
  }

  plot.onpointermove = plot.onpointerdown = (event) => {
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
    point((stops) => {
      const distances = stops.map(
        (stop) => Math.abs(stop.point.across - x) - (stop.series.style === "point" ? PULL_OF_A_MARKER : 0),
      );
      return distances.indexOf(distances.reduce((a, b) => Math.min(a, b)));
    });
  };
  plot.onkeydown = (event) => {
    if (event.key === "Escape") hide();
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    point(() => current + MOVES[event.key]);
  };
  plot.onfocus = () => point(() => current);
  plot.onmouseleave = plot.onblur = hide;
  return hide;
}
