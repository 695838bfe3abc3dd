// Extras only: every figure is on the page without this script.
for (const explorer of document.querySelectorAll(".explorer")) {
  const points = JSON.parse(explorer.dataset.points);
  const slider = explorer.querySelector("input");
  const show = () => {
    explorer.querySelectorAll("dd").forEach((cell, at) => (cell.textContent = points[at][slider.value]));
    slider.setAttribute("aria-valuetext", points[0][slider.value]);
  };
  slider.addEventListener("input", show);
  show();
  explorer.hidden = false;
}

for (const figure of document.querySelectorAll("figure[data-points]")) {
  const series = JSON.parse(figure.dataset.points);
  if (!series.length) continue;
  const svg = figure.querySelector("svg");
  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
  const rings = document.createElementNS(svg.namespaceURI, "path");
  rings.style.cssText = "stroke:var(--ink);stroke-width:7;stroke-linecap:round";
  figure.append(tip);
  svg.append(rings);

  const show = (event) => {
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const away = (point) => Math.abs(point[0] - x);
    const nearest = series
      .map(([name, points]) => [name, points.reduce((best, point) => (away(point) < away(best) ? point : best))])
      .filter(([, point], at) => at === 0 || away(point) < 30);
    const heading = nearest[0][1][2];
    const lines = nearest.map(([name, [, , at, value]]) => `${name}: ${value}${at === heading ? "" : ` at ${at}`}`);
    tip.textContent = [heading, ...lines].join("\n");
    const onLeft = event.clientX - figure.getBoundingClientRect().left < figure.clientWidth / 2;
    Object.assign(tip.style, { left: onLeft ? "" : "16%", right: onLeft ? "4%" : "" });
    tip.hidden = false;
    rings.setAttribute("d", nearest.map(([, point]) => `M${point[0]} ${point[1]}h0`).join(""));
  };
  svg.addEventListener("pointermove", show);
  svg.addEventListener("pointerdown", show);
  svg.addEventListener("mouseleave", () => {
    tip.hidden = true;
    rings.removeAttribute("d");
  });
}
