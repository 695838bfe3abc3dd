// Reads out a chart at the place that a pointer or the arrow keys pick. The text stands outside the chart.
import { element, inside } from "./elements.js";
import { show } from "./formats.js";

const REFERENCE_STYLES = ["baseline", "ideal"];
const PULL_OF_A_MARKER = 5;
/** @type {Record<string, number>} */
const MOVES = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };

/**
 * Returns a series' own point at the x of `place`, or else the place on the line between two of its points.
 * @param {Point[]} points
 * @param {Point} place
 * @param {boolean} isLine
 * @returns {Point | undefined}
 */
function pointAt(points, { x, row }, isLine) {
  const own = points.filter((point) => Math.abs(point.x - x) < 1e-12);
  const next = points.findIndex((point, at) => at > 0 && (point.x - x) * (points[at - 1].x - x) < 0);
  if (own.length || !isLine || next < 0) return own.find((point) => point.row === row) ?? own[0];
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
  plot.ariaLabel = `${plot.dataset.title}. Press the arrow keys to read the chart point by point.`;
  let current = -1;

  /** @type {(series: SeriesView, point: Point) => Single | undefined} */
  const hoverOf = (series, point) =>
    series.hover === undefined ? undefined : read.rows(series.hover)[point.row];
  /** @param {number} y */
  const showY = (y) => show(finer(read.format(view.y.format)), y);

  /** @returns {DrawnSeries[]} */
  const drawnSeries = () =>
    measure()
      .points.map((points, at) => {
        const series = view.series[at];
        if (view.every) return { series, points, kind: /** @type {const} */ ("categories") };
        const isUpright =
          at > 0 && points.length === 2 && points[0].x === points[1].x && series.hover === undefined;
        /** @type {DrawnSeries["kind"]} */
        const kind = isUpright ? "gap" : series.style === "point" ? "markers" : "line";
        return { series, points, kind };
      })
      .filter(({ points, series }) => points.length && !REFERENCE_STYLES.includes(series.style));

  /**
   * Returns the places that can be read, from left to right.
   * @param {DrawnSeries[]} drawn
   * @returns {Place[]}
   */
  function placesOn(drawn) {
    // Markers with a text each are the thresholds themselves, so the tooltip moves by them.
    const thresholds = drawn.find(
      ({ kind, points, series }) => kind === "markers" && points.length > 1 && series.hover !== undefined,
    );
    /** @param {DrawnSeries} on */
    function pointsToVisit(on) {
      const { kind, points, series } = on;
      if (kind === "gap") return points.slice(0, 1);
      if (kind === "categories" || on === thresholds) return points;
      if (kind === "markers") return points.length === 1 || on === drawn[0] ? points : [];
      if (thresholds || on !== drawn[0]) return [];
      // A run of points with the same text leads up to one threshold, which is at its end.
      const texts = points.map((point) => hoverOf(series, point));
      return points.filter((_, at) => !texts[at] || texts[at] !== texts[at + 1]);
    }
    // The widest gap stands on a threshold, which would otherwise be read twice.
    const gap = drawn.find(({ kind }) => kind === "gap")?.points[0].x ?? Number.NaN;
    return drawn
      .flatMap((on) => pointsToVisit(on).map((point) => ({ point, on })))
      .filter(({ point, on }) => on.kind !== "line" || !(Math.abs(point.x - gap) < 1e-12))
      .sort((a, b) => a.point.x - b.point.x)
      .filter(({ point }, at, all) => !view.every || point.x !== all[at - 1]?.point.x);
  }

  /**
   * Returns the tooltip's lines, and the points that they describe.
   * @param {Place} place
   * @param {DrawnSeries[]} drawn
   */
  function reading({ point, on }, drawn) {
    const format = read.format(view.x.format);
    const x = `${view.x.title}: ${show(view.every ? format : finer(format), read.rows(on.series.x)[point.row])}`;
    // A marker's name says where it is, not what its height measures, so the axis names that.
    if (on.kind === "markers") {
      const name = on.points.length === 1 && on.series.name;
      return {
        lines: [name, x, `${view.y.title}: ${showY(point.y)}`, hoverOf(on.series, point)],
        points: [point],
      };
    }
    const found = drawn.flatMap((each) => {
      const own = each === on ? point : pointAt(each.points, point, each.kind === "line");
      return own && each.kind !== "markers" ? [{ ...each, own }] : [];
    });
    const lines = found.flatMap(({ kind, series, points, own }, at) => {
      if (kind === "gap") return [`${series.name}: ${showY(Math.abs(points[1].y - points[0].y))}`];
      const [text, next] = [hoverOf(series, own), found[at + 1]];
      const isRepeatedBelow = next && hoverOf(next.series, next.own) === text;
      return [`${series.name}: ${showY(own.y)}`, !isRepeatedBelow && text];
    });
    return { lines: [x, ...lines], points: found.map(({ own }) => own) };
  }

  /** @param {(places: Place[]) => number} pick */
  function showAt(pick) {
    const drawn = drawnSeries();
    const places = placesOn(drawn);
    if (!places.length) return;
    current = Math.min(Math.max(pick(places), 0), places.length - 1);
    const { lines, points } = reading(places[current], drawn);
    tip.textContent = lines.filter(Boolean).join("\n");
    const { top, bottom } = (plot.parentElement ?? plot).getBoundingClientRect();
    const roomBelow = innerHeight - bottom;
    const isAbove = roomBelow < tip.offsetHeight && top > roomBelow;
    tip.classList.toggle("above", isAbove);
    // In a low window, it moves up over the legend.
    const overLegend = Math.min(
      tip.offsetHeight + 1 - roomBelow,
      bottom - svg.getBoundingClientRect().bottom,
    );
    tip.style.marginTop = `${isAbove ? 0 : -Math.max(overLegend, 0)}px`;
    rings.setAttribute("d", points.map((point) => `M${point.across} ${point.down}h0`).join(""));
  }

  function hide() {
    tip.replaceChildren();
    rings.removeAttribute("d");
  }

  plot.onpointermove = plot.onpointerdown = (event) => {
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
    showAt((places) => {
      const distances = places.map(
        ({ point, on }) => Math.abs(point.across - x) - (on.points.length <= 2 ? PULL_OF_A_MARKER : 0),
      );
      return distances.indexOf(distances.reduce((a, b) => Math.min(a, b)));
    });
  };
  plot.onkeydown = (event) => {
    if (event.key === "Escape") hide();
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    showAt(() => current + MOVES[event.key]);
  };
  plot.onfocus = () => showAt(() => current);
  plot.onmouseleave = plot.onblur = hide;
  return hide;
}
