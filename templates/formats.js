// How a number is shown, as in formulas/formats.py.
import { digits } from "./operations.js";

export const NOT_AVAILABLE = "–";

/**
 * @param {Format} format
 * @param {Single} value
 */
export function show(format, value) {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return String(value).toUpperCase();
  if (!Number.isFinite(value)) return format.undefined;
  if (format.scientific)
    return value
      .toExponential(format.decimals)
      .replace(/(?<=e.)\d$/, "0$&")
      .toUpperCase();
  const lastDigit = 10 ** -format.decimals;
  if (format.never_zero && value < lastDigit) return `<${digits(lastDigit, format.decimals)}`;
  const text = digits(value * (format.percent ? 100 : 1), format.decimals);
  if (format.is_count) return text.replace(/\.0+$/, "");
  return text.replace(/^-?/, (sign) => sign + format.prefix) + (format.percent ? "%" : "");
}

/** @param {Single} value */
export const inWords = (value) => (Number.isNaN(value) ? NOT_AVAILABLE : String(value));

/** @param {Single} value */
export const unrounded = (value) =>
  typeof value === "number" && !Number.isFinite(value) ? "" : String(value);
