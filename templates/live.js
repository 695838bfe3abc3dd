// Ties each view to its element, and draws again what an edit has changed.
import { bindChart } from "./charts.js";
import { addCopy, element, inside, setText } from "./elements.js";
import { evaluator } from "./evaluator.js";
import { startForm } from "./form.js";
import { bindTable } from "./tables.js";
import { bindFigures, bindSentence, bindSwitch } from "./texts.js";

/** @type {Record<string, (element: HTMLElement, view: never, read: Reader) => Binding>} */
const BINDERS = {
  switch: bindSwitch,
  sentence: bindSentence,
  figures: bindFigures,
  table: bindTable,
  chart: bindChart,
};

/** @param {PageData} data */
export function goLive(data) {
  const sheet = evaluator(data);
  const views = data.views.map((view, number) => ({
    view,
    target: inside(document, `[data-view="${number}"]`),
  }));
  const bindings = views.flatMap(({ view, target }) =>
    view.kind === "form" ? [] : [BINDERS[view.kind](target, /** @type {never} */ (view), sheet)],
  );
  const refusal = element("p", "refusal");
  const headline = inside(document, ".headline");
  headline.before(refusal);
  // Where the fields are far from the headline, a copy of it stays in view during an edit.
  const echo = Object.assign(element("p", "echo"), { role: "status" });
  inside(document, "#what-if").append(echo);
  new IntersectionObserver(
    (entries) => echo.classList.toggle("wanted", !entries[entries.length - 1].isIntersecting),
    { rootMargin: "-40px 0px 0px", threshold: 0.99 },
  ).observe(headline);

  /** @type {(inputs: Single[], refused: string) => void} */
  function follow(inputs, refused) {
    const wasRefused = document.body.matches(".refused");
    document.body.classList.toggle("refused", refused !== "");
    refusal.textContent = refused && `Correct ${refused} to see the answer.`;
    if (refused) {
      for (const result of document.querySelectorAll("[data-view] [data-name], [data-view][data-name]")) {
        result.setAttribute("data-value", "");
      }
      echo.textContent = refusal.textContent;
      return;
    }
    const changed = sheet.enter(inputs);
    for (const binding of bindings) {
      if (wasRefused || binding.steps.some((step) => changed.has(step))) binding.draw();
    }
    if (changed.size || wasRefused) setText(echo, String(headline.textContent));
  }

  for (const { view, target } of views) if (view.kind === "form") startForm(target, view, sheet, follow);
  for (const sql of document.querySelectorAll(".sql"))
    addCopy(sql, () => String(inside(sql, "p").textContent));
  for (const each of document.querySelectorAll(".when-live")) each.removeAttribute("hidden");
  inside(document, ".unless-live").hidden = true;
  document.body.classList.add("live");
}
