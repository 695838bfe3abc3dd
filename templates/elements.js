// The few things that the other modules ask of the document.

/**
 * Fails where a template of the user's own lacks the element, so that a page is never only partly live.
 * @template {Element} [Kind=HTMLElement]
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {Kind}
 */
export function inside(parent, selector) {
  const found = parent.querySelector(selector);
  if (!found) throw new Error(`The page cannot follow edits, because its templates make no ${selector}`);
  return /** @type {Kind} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// A browser would end a line between the minus and the currency.
const NEGATIVE_MONEY = /(\B-[^\s\d-]{1,4} ?\d[\d,.]*)/;

/**
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent === text) return;
  const pieces = text.split(NEGATIVE_MONEY);
  target.replaceChildren(...pieces.map((piece, at) => (at % 2 ? element("span", "whole", piece) : piece)));
}

/**
 * Downloads the text as a file, and returns the file's name.
 * @param {string} name
 * @param {string} extension
 * @param {string} text
 */
export function download(name, extension, text) {
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = `${name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "")}.${extension}`;
  link.click();
  return link.download;
}

/**
 * The newer clipboard interface is refused in a notebook's frame.
 * @param {string} text
 */
function copy(text) {
  const [area, focused] = [element("textarea", "offstage", text), document.activeElement];
  document.body.append(area);
  area.select();
  const isCopied = document.execCommand("copy");
  area.remove();
  if (focused instanceof HTMLElement) focused.focus();
  return isCopied;
}

/**
 * Makes the block's Copy button work.
 * @param {Element} block
 * @param {() => string} text
 */
export function addCopy(block, text) {
  const message = inside(block, "output");
  inside(block, ".copy").onclick = () => {
    message.textContent = copy(text()) ? "Copied." : "The browser did not allow copying.";
    setTimeout(() => message.replaceChildren(), 3000);
  };
}
