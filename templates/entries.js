// Reads a number as people type it, and says what is wrong with one that cannot be used.

/**
 * Reads 1234.5, 1,234.5, 1 234,5, 1.234,5 or 2,5. Anything else is NaN.
 * @param {string} typed
 */
function typedNumber(typed) {
  const grouped = /^([+-]?[1-9]\d{0,2}([,.\s'’])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d*)?$/.exec(typed);
  const isDecimal = grouped?.[2] === "." && /^[^.]*\.\d+$/.test(typed);
  const ungrouped =
    grouped && !isDecimal ? grouped[1].replaceAll(grouped[2], "") + (grouped[3] ?? "") : typed;
  const text = ungrouped.replace(",", ".");
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
}

/**
 * Returns € for both EUR and €, so that either can be typed.
 * @param {string} currency
 */
function symbolOf(currency) {
  if (!/^[a-z]{3}$/i.test(currency)) return currency;
  const format = new Intl.NumberFormat("en", {
    style: "currency",
    currency,
    currencyDisplay: "narrowSymbol",
  });
  return format.formatToParts(1).find((part) => part.type === "currency")?.value;
}

/**
 * Splits "$4 000" or "80 %" into its digits and its unit.
 * @param {FieldView} field
 * @param {string} typed
 */
function digitsAndUnit(field, typed) {
  const text = typed.trim();
  if (field.currency && text.includes(field.currency))
    return [text.replace(field.currency, "").trim(), field.currency];
  const [unit = ""] = /^(\p{Sc}|[A-Z]{3})|(\p{Sc}|[A-Z]{3}|%)$/u.exec(text) ?? [];
  return [text.replace(unit, "").trim(), unit];
}

/**
 * Returns the number in a field, or else the advice to show. An empty field is NaN.
 * @param {FieldView} field
 * @param {string} typed
 * @returns {{ value: number, advice?: string }}
 */
export function readEntry(field, typed) {
  if (!typed.trim()) return { value: NaN };
  /** @param {string} advice */
  const refused = (advice) => ({ value: NaN, advice });
  const [figures, unit] = digitsAndUnit(field, typed);
  const isScore = field.least < 0;
  const isAmount = !field.isShare && !isScore;
  if (isAmount && /^[1-9]\d{0,2}\.\d{3}$/.test(figures)) {
    const [large, small] = [figures.replace(".", ""), /0$/.test(figures) ? Number(figures) : `${figures}0`];
    return refused(`The point can be read in two ways. Type ${large}${field.whole ? "" : ` or ${small}`}.`);
  }
  const number = typedNumber(figures);
  const value = field.isShare || unit === "%" ? Number((number / 100).toPrecision(15)) : number;
  if (field.grades.length && !(Number.isInteger(value) && value >= 1 && value <= field.grades.length))
    return refused(
      `Type a whole number from 1 for ${field.grades.at(-1)} to ${field.grades.length} for ${field.grades[0]}.`,
    );
  const isMoney = unit !== "" && unit !== "%";
  const unitFits = isMoney ? isAmount && !field.whole : unit === "" || !isAmount;
  if (!(unitFits && value >= field.least && value <= field.most) || (field.whole && !Number.isInteger(value)))
    return refused(field.advice + (field.isShare ? " For example, 30 means 30%." : ""));
  if (isMoney && field.currency && symbolOf(unit) !== symbolOf(field.currency))
    return refused(`This report counts money in ${field.currency}.`);
  return { value };
}
