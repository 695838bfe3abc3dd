// Reads what is typed, names what cannot be used, and saves the rest as a settings file.
import { download, inside } from "./elements.js";
import { inWords } from "./formats.js";
import { digits } from "./operations.js";

/**
 * Reads 1234.5, 1,234.5 or 10%, and 2,5 from a keypad that has only a comma. Anything else is NaN.
 * @param {string} typed
 */
function typedNumber(typed) {
  const [, body, percent] = /^(.*?)\s*(%?)$/s.exec(typed) ?? [];
  const isGrouped = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(body);
  const text = isGrouped ? body.replaceAll(",", "") : body.replace(",", ".");
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) / (percent ? 100 : 1) : NaN;
}

/**
 * NaN for an empty field, and undefined for one that the workbook would refuse.
 * @param {FieldView} field
 * @param {string} typed
 */
function entryOf(field, typed) {
  if (!typed.trim()) return NaN;
  const [text, sign] = [typed.trim(), field.prefix.trim()];
  const number = typedNumber(text.startsWith(sign) ? text.slice(sign.length).trim() : text);
  const fits = number >= field.least && number <= field.most && (!field.whole || Number.isInteger(number));
  return fits ? number : undefined;
}

/**
 * @param {HTMLElement} block
 * @param {FormView} view
 * @param {Reader} read
 * @param {(inputs: Single[], problems: string) => void} follow
 */
export function startForm(block, view, read, follow) {
  const hint = inside(block, ".hint");
  const [invitation, buttons] = [hint.textContent, block.querySelectorAll("button")];
  const fields = view.fields.map((field, step) => {
    /** @type {HTMLInputElement | HTMLSelectElement} */
    const control = inside(block, `[name="${field.name}"]`);
    return { ...field, control, firstText: String(control.dataset.first), firstValue: read.single(step) };
  });

  /** @param {(typeof fields)[number]} field */
  function entered(field) {
    const typed = field.control.value;
    if (typed === field.firstText) return field.firstValue;
    return field.control instanceof HTMLSelectElement ? typed : entryOf(field, typed);
  }

  function showHint() {
    const focused = fields.find((field) => field.control === document.activeElement);
    hint.textContent = (focused && inWords(read.single(focused.note))) || invitation;
  }

  function update() {
    const refused = fields.filter((field) => entered(field) === undefined);
    const problems = refused.map((field) => {
      const example = field.most <= 1 ? " Write it like 30% or 0.3." : "";
      return `${field.label} cannot be “${field.control.value.trim()}”. ${field.advice}${example}`;
    });
    for (const field of fields) field.control.ariaInvalid = `${refused.includes(field)}`;
    inside(block, ".problem").textContent = problems.join(" ");
    const isEdited = fields.some((field) => field.control.value !== field.firstText);
    inside(block, ".reset").toggleAttribute("disabled", !isEdited);
    inside(block, ".save").toggleAttribute("disabled", refused.length > 0);
    block.classList.toggle("edited", isEdited);
    follow(
      fields.map((field, step) => entered(field) ?? read.single(step)),
      refused.map((field) => field.label).join(" and "),
    );
    showHint();
  }

  for (const control of [...buttons, ...fields.map((field) => field.control)]) control.disabled = false;
  for (const kind of ["input", "change"]) block.addEventListener(kind, update);
  for (const kind of ["focusin", "focusout"]) block.addEventListener(kind, showHint);
  inside(block, ".reset").onclick = () => {
    for (const field of fields) field.control.value = field.firstText;
    update();
  };
  inside(block, ".save").onclick = () => {
    const options = [...Object.entries(view.fixed), ...fields.map((field) => [field.option, entered(field)])];
    const lines = options
      .filter(([, value]) => value !== "" && !Number.isNaN(value))
      .map(([option, value]) => `${option} = ${JSON.stringify(value)}\n`);
    const comment = "# Give this file to reportgen with --settings, in place of the options that it sets.\n";
    download(`${document.title} inputs`, "toml", comment + lines.join(""));
  };
  update();
}

/** @type {(block: HTMLElement, view: SliderView, read: Reader) => Binding} */
export function bindSlider(block, view, read) {
  const slider = /** @type {HTMLInputElement} */ (inside(block, "input"));
  const field = /** @type {HTMLInputElement} */ (inside(document, `[name="${view.name}"]`));
  /** @param {number} step */
  const percent = (step) => Number(read.single(step)) * 100;
  /** @param {number} number */
  const asText = (number) => `${Number(digits(number, 2))}%`;

  slider.oninput = () => {
    field.value = `${slider.value}%`;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };
  function draw() {
    const [position, most] = [percent(view.position), percent(view.most) || 0];
    const step = [1, 0.1].find((size) => most >= 10 * size) ?? 0.01;
    const max = Number((Math.floor(most / step + 1e-9) * step).toFixed(2));
    Object.assign(slider, { step, min: step, max, disabled: max < step, value: position });
    slider.ariaValueText = inside(block, "output").textContent = asText(position);
    const limit = `The budget or capacity allows up to ${asText(most)}`;
    const beyond = position > most + 1e-7 ? `, so ${asText(position)} is out of reach.` : ".";
    inside(block, ".note").textContent = most < 100 - 1e-7 ? limit + beyond : "";
  }
  draw();
  return { steps: [view.position, view.most], draw };
}
