// The form: it checks what is typed, passes it on to the page, and saves it as a settings file.
import { download, inside } from "./elements.js";
import { readEntry } from "./entries.js";
import { inWords } from "./formats.js";

/**
 * Says why a filled field cannot go with the others. The command refuses the same combinations.
 * @param {Field} field
 * @param {Field[]} fields
 */
function conflictOf(field, fields) {
  /** @param {Field} each */
  const isFilled = (each) => each.control.value.trim() !== "";
  if (!isFilled(field)) return "";
  // Of several filled fields in a group, the one that was filled first stays right.
  const [first] = fields
    .filter((each) => field.group && each.group === field.group && isFilled(each))
    .sort((a, b) => a.filledAt - b.filledAt);
  if (first && first !== field)
    return `“${field.label}” cannot be used together with “${first.label}”. Empty one of them.`;
  const needed = fields.filter((each) => field.needs.includes(each.option));
  if (needed.length && !needed.some(isFilled))
    return `“${field.label}” only works with “${needed[0].label}”. Fill in both, or empty “${field.label}”.`;
  return "";
}

/**
 * Returns the field's value, and the sentence to show if it cannot be used.
 * @param {Field} field
 * @param {Field[]} fields
 */
function entered(field, fields) {
  const [typed, problem] = [field.control.value, conflictOf(field, fields)];
  if (typed === field.firstText) return { field, value: field.firstValue, problem };
  if (field.control instanceof HTMLSelectElement) return { field, value: typed, problem };
  const { value, advice } = readEntry(field, typed);
  return {
    field,
    value,
    problem: advice ? `“${field.label}” cannot be “${typed.trim()}”. ${advice}` : problem,
  };
}

/** Returns the text of the headline, the tiles and the result of the share to try. */
const answerText = () =>
  [...document.querySelectorAll(".headline, .tiles dt + dd, .result")].map((each) => each.textContent).join();

/**
 * Returns the sentences for an entry that is valid but leaves the answer as it was, such as one price of two.
 * @param {Field} edited
 * @param {Field[]} fields
 */
function noEffect(edited, fields) {
  const missing = edited.isPrice && fields.find((each) => each.isPrice && !each.control.value.trim());
  return `That number does not change the answer.${missing ? ` “${missing.label}” is still empty.` : ""}`;
}

/**
 * Returns the text of a TOML file for `--settings`.
 * @param {string} action
 * @param {Field[]} fields
 */
function settingsFile(action, fields) {
  const lines = fields.map((field) => {
    const { value } = entered(field, fields);
    if (value === "" || Number.isNaN(value)) return `# ${field.option} was left empty.`;
    // The command takes a grade by its name.
    const isGrade = field.grades.length && typeof value === "number";
    return `${field.option} = ${JSON.stringify(isGrade ? field.grades.at(-value) : value)}`;
  });
  return [
    "# These inputs were typed on the page of a report. Send this file to whoever made the report.",
    "# To make the report again with them, add --settings and this file's name to the reportgen command,",
    `# and leave these options out of it: ${fields.map((field) => field.flag).join(" ")}`,
    `action = ${JSON.stringify(action)}`,
    ...lines,
    "",
  ].join("\n");
}

/**
 * Lets the slider type into the field above it. Returns the function that moves the slider to that field's share.
 * @param {HTMLElement} trial
 * @param {Field[]} fields
 */
function startSlider(trial, fields) {
  const slider = /** @type {HTMLInputElement} */ (inside(trial, "[type=range]"));
  const [field] = fields.filter((each) => trial.contains(each.control));
  slider.oninput = () => {
    field.control.value = slider.value === "0" ? "" : slider.value;
  };
  return () => {
    const share = Number(entered(field, fields).value) || 0;
    slider.valueAsNumber = share * 100;
    slider.ariaValueText = share ? `${slider.value}%` : "No share is chosen";
    trial.classList.toggle("tried", share > 0);
  };
}

/**
 * @param {HTMLElement} block
 * @param {FormView} view
 * @param {Reader} read
 * @param {(inputs: Single[], refused: string) => void} follow
 */
export function startForm(block, view, read, follow) {
  const [hint, trial] = [inside(block, ".hint"), block.querySelector(".trial")];
  const invitation = hint.textContent;
  /** @type {Field[]} */
  const fields = view.fields.map((field, step) => {
    /** @type {HTMLInputElement | HTMLSelectElement} */
    const control = inside(block, `[name="${field.name}"]`);
    const [firstText, firstValue] = [String(control.dataset.first), read.single(step)];
    return { ...field, control, firstText, firstValue, note: view.notes[step], filledAt: 0 };
  });
  const moveSlider = trial instanceof HTMLElement ? startSlider(trial, fields) : undefined;

  function showHint() {
    // The note of the share to try is its result, which is already shown.
    const focused = fields.find(
      ({ control }) => control === document.activeElement && !trial?.contains(control),
    );
    hint.textContent = (focused && inWords(read.single(focused.note))) || invitation;
  }

  let edits = 0;
  function update() {
    edits += 1;
    for (const field of fields) field.filledAt = field.control.value.trim() ? field.filledAt || edits : 0;
    const entries = fields.map((field) => entered(field, fields));
    const refused = entries.filter((entry) => entry.problem);
    for (const { field, problem } of entries) field.control.ariaInvalid = `${problem !== ""}`;
    inside(block, ".problem").textContent = refused.map((entry) => entry.problem).join(" ");
    const isEdited = fields.some((field) => field.control.value !== field.firstText);
    inside(block, ".reset").toggleAttribute("disabled", !isEdited);
    inside(block, ".save").toggleAttribute("disabled", refused.length > 0);
    block.classList.toggle("edited", isEdited);
    // The fields are the first steps, which still hold the values from before this edit.
    const changed = entries.find((entry, step) => !Object.is(entry.value, read.single(step)));
    const answerBefore = answerText();
    follow(
      entries.map((entry) => entry.value),
      refused.map((entry) => `“${entry.field.label}”`).join(" and "),
    );
    if (changed || refused.length || !isEdited) {
      const isTyped = isEdited && !refused.length && changed && Number.isFinite(changed.value);
      const isUnused = isTyped && answerText() === answerBefore;
      inside(block, ".no-effect").textContent = isUnused ? noEffect(changed.field, fields) : "";
    }
    moveSlider?.();
    showHint();
  }

  for (const field of fields) field.control.disabled = false;
  for (const kind of ["input", "change"]) block.addEventListener(kind, update);
  for (const kind of ["focusin", "focusout"]) block.addEventListener(kind, showHint);
  inside(block, ".reset").onclick = () => {
    for (const field of fields) field.control.value = field.firstText;
    update();
  };
  inside(block, ".save").onclick = () => {
    const name = download(`${document.title} inputs`, "toml", settingsFile(view.action, fields));
    hint.textContent = `Your inputs are downloaded as ${name}. Send that file to whoever made this report, and they can make it again with your numbers.`;
  };
  update();
}
