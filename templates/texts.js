// Sentences, tiles and figures that follow an edit.
import { inside, setText } from "./elements.js";
import { inWords, NOT_AVAILABLE, show, unrounded } from "./formats.js";

const LONGEST_BESIDE_ITS_LABEL = 24;

/**
 * @param {HTMLElement} target
 * @param {string} text
 * @param {Single} value
 */
function write(target, text, value) {
  setText(target, text);
  if (target.dataset.name) target.dataset.value = unrounded(value);
}

/** @type {(block: HTMLElement, view: SwitchView, read: Reader) => Binding} */
export const bindSwitch = (block, view, read) => ({
  steps: [view.on],
  draw: () => block.toggleAttribute("hidden", !read.single(view.on)),
});

/** @type {(paragraph: HTMLElement, view: SentenceView, read: Reader) => Binding} */
export const bindSentence = (paragraph, view, read) => ({
  steps: [view.text],
  draw: () => write(paragraph, inWords(read.single(view.text)), read.single(view.text)),
});

/** @type {(list: HTMLElement, view: FiguresView, read: Reader) => Binding} */
export const bindFigures = (list, view, read) => ({
  steps: view.cells.flatMap((cell) => [cell.value, cell.note, cell.caption]),
  draw() {
    view.cells.forEach((cell, at) => {
      const [row, value] = [list.children[at], read.single(cell.value)];
      const text = show(read.format(cell.format), value);
      write(inside(row, "dd"), text, value);
      row.classList.toggle("long", text.length > LONGEST_BESIDE_ITS_LABEL);
      row.toggleAttribute("hidden", text === NOT_AVAILABLE && !list.matches(".tiles"));
      if (cell.caption !== undefined) setText(inside(row, "dt"), inWords(read.single(cell.caption)));
      if (cell.note === undefined) return;
      const note = inWords(read.single(cell.note));
      setText(inside(row, ".note"), note === NOT_AVAILABLE ? "" : note);
    });
  },
});
