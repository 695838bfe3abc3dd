// Moves a chart's ticks and marks after an edit. Its frame and look stay as outputs/html/blocks.py drew them.
import { inside } from "./elements.js";
import { show } from "./formats.js";
import { numeric } from "./operations.js";
import { addTooltip } from "./tooltips.js";

const LETTER = 6.6;

/**
 * Round numbers that span the values.
 * @param {AxisView} axis
 * @param {number[]} values
 */
function roundNumbers(axis, values) {
  const finite = values.some(Number.isFinite) ? values.filter(Number.isFinite) : [0];
  const least = axis.least ?? finite.reduce((a, b) => Math.min(a, b));
  let most = axis.most ?? finite.reduce((a, b) => Math.max(a, b));
  if (most - least <= 1e-9 * Math.abs(most)) most = least + (Math.abs(least) || 1);
  const rough = (most - least) / 6;
  const magnitude = Number(`1e${Math.floor(Math.log10(rough))}`);
  const step = magnitude * ([1, 2, 5].find((size) => size * magnitude >= rough) ?? 10);
  const first = Math.floor(least / step + 1e-9);
  return Array.from({ length: Math.ceil(most / step - 1e-9) + 1 - first }, (_, at) => (first + at) * step);
}

/**
 * @param {Format} format
 * @param {number[]} ticks
 */
function tickLabels(format, ticks) {
  const step = (ticks[1] - ticks[0]) * (format.percent ? 100 : 1);
  const decimals = Math.min(Math.max(0, -Math.floor(Math.log10(step) + 1e-9)), 20);
  return ticks.map((tick) => show({ ...format, decimals }, tick));
}

/** @type {(ticks: number[], start: number, end: number) => (value: number) => number} */
const scale = (ticks, start, end) => (value) => {
  const share = (value - ticks[0]) / (ticks[ticks.length - 1] - ticks[0]);
  return Math.round((start + Math.min(Math.max(share, 0), 1) * (end - start)) * 10) / 10;
};

/**
 * Puts new tick labels, each a copy of the first, in place of the old ones.
 * @param {Element} group
 * @param {string[]} labels
 * @param {(label: Element, at: number) => void} place
 */
function relabel(group, labels, place) {
  const copies = labels.map((label, at) => {
    const text = /** @type {Element} */ (group.children[0].cloneNode());
    text.textContent = label;
    place(text, at);
    return text;
  });
  group.replaceChildren(...copies);
}

/** @type {(plot: HTMLElement, view: ChartView, read: Reader) => Binding} */
export function bindChart(plot, view, read) {
  const svg = /** @type {SVGSVGElement} */ (inside(plot, "svg"));
  const [xTicks, yTicks] = [inside(svg, ".x-ticks"), inside(svg, ".y-ticks")];
  const { width, height } = svg.viewBox.baseVal;
  const [left, right, top, bottom] = view.frame;
  /** @param {number} step */
  const numbers = (step) => read.rows(step).map(numeric);

  function measure() {
    const reach = view.series.flatMap((each) => [each.low ?? each.y, each.high ?? each.y].flatMap(numbers));
    const levels = roundNumbers(
      view.y,
      view.series.some((each) => each.style === "bars") ? [...reach, 0] : reach,
    );
    const xs = view.series.map((each) => (view.every ? [...read.rows(each.x).keys()] : numbers(each.x)));
    const spans = view.every ? [-0.5, xs[0].length - 0.5] : roundNumbers(view.x, xs.flat());
    const [across, down] = [scale(spans, left, right), scale(levels, bottom, top)];
    const points = view.series.map((each, at) =>
      numbers(each.y)
        .map((y, row) => ({
          row,
          x: xs[at][row],
          y,
          across: across(xs[at][row] + each.shift),
          down: down(y),
        }))
        .filter((point) => Number.isFinite(point.x + point.y)),
    );
    return { levels, spans, across, down, points };
  }

  /** @param {ReturnType<typeof measure>} measured */
  function drawAxes({ levels, spans, across, down }) {
    const labels = tickLabels(read.format(view.y.format), levels);
    relabel(yTicks, labels, (text, at) => text.setAttribute("y", `${down(levels[at])}`));
    inside(svg, ".grid").setAttribute(
      "d",
      levels.map((level) => `M${left} ${down(level)}H${right}`).join(""),
    );
    inside(svg, ".zero").setAttribute("d", `M${left} ${down(0)}H${right}`);
    // Longer labels widen the picture to the left.
    const wider = Math.max(0, 30 + LETTER * Math.max(...labels.map((label) => label.length)) - left);
    svg.setAttribute("viewBox", `${-wider} 0 ${width + wider} ${height}`);
    inside(svg, ".y-title").setAttribute("dy", `${-wider}`);

    const format = read.format(view.x.format);
    if (view.every) {
      const names = read.rows(view.series[0].x);
      for (const [at, text] of [...xTicks.children].entries())
        text.textContent = show(format, names[at * view.every]);
    } else {
      relabel(xTicks, tickLabels(format, spans), (text, at) =>
        text.setAttribute("transform", `translate(${across(spans[at])} ${bottom + 16})`),
      );
    }
  }

  /** @param {ReturnType<typeof measure>} measured */
  function drawMarks({ down, points }) {
    plot.parentElement?.querySelectorAll(".legend > span").forEach((entry, at) => {
      entry.toggleAttribute("hidden", !points[at].length);
    });
    svg.querySelectorAll("[data-series]").forEach((group, at) => {
      const { y, low = y, high = y, half } = view.series[at];
      const [lows, highs] = [low, high].map((step) => numbers(step).map(down));
      /** @param {number[]} heights */
      const along = (heights) => points[at].map((point) => `${point.across},${heights[point.row]}`);
      /** @param {string[]} corners */
      const through = (corners) => (corners.length ? `M${corners.join(" ")}` : "");
      /** @param {(point: Point) => string} piece */
      const pieces = (piece) => points[at].map(piece).join("");
      const paths = {
        line: () => through(along(numbers(y).map(down))),
        band: () => through([...along(highs), ...along(lows).reverse()]),
        bars: () =>
          pieces((point) => `M${point.across - half} ${down(0)}V${point.down}h${2 * half}V${down(0)}`),
        whiskers: () => pieces((point) => `M${point.across} ${lows[point.row]}V${highs[point.row]}`),
        dots: () => pieces((point) => `M${point.across} ${point.down}h0`),
      };
      for (const [part, path] of Object.entries(paths)) {
        group.querySelector(`[data-part=${part}]`)?.setAttribute("d", path());
      }
    });
  }

  const hideTooltip = addTooltip(plot, view, read, measure);
  return {
    steps: view.series.flatMap((each) => [each.x, each.y, each.low, each.high]),
    draw() {
      const measured = measure();
      drawAxes(measured);
      drawMarks(measured);
      hideTooltip();
    },
  };
}
