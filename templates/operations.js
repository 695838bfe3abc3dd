// How the page works out each named operation. The values agree with formulas/functions.py.
// NaN is a figure that is not defined. Text counts as NaN in arithmetic, as it is an error in a cell.

/** @param {Single} value */
export const numeric = (value) => (typeof value === "string" ? NaN : Number(value));
/** @param {Value} column */
export const rowsOf = (column) => (Array.isArray(column) ? column : [column]);
/** @param {Value} column */
const numbersOf = (column) => rowsOf(column).map(numeric);
/** @param {Single} value */
const isNumber = (value) => typeof value === "number" && Number.isFinite(value);
/** @param {Single} value */
const isTrue = (value) => Boolean(numeric(value));
/** @param {Single} value Text compares as greater than any number. */
const ordered = (value) => (typeof value === "string" ? Infinity : Number(value));
/** @param {Single} text */
const wordsOf = (text) => String(text).toLowerCase().split(" ").filter(Boolean).join(" ");

/**
 * Applies a function of single values to each row of whichever operands have rows.
 * @param {(...values: Single[]) => Single} apply
 * @returns {(...operands: Value[]) => Value}
 */
function byRow(apply) {
  return (...operands) => {
    const column = operands.find((each) => Array.isArray(each));
    if (!column) return apply(...operands.flat());
    const [a, b, ...others] = operands.map((each) => (Array.isArray(each) ? each : column.map(() => each)));
    // Most operations have two operands, and spreading them for each row would take several times as long.
    if (operands.length === 2) return a.map((each, row) => apply(each, b[row]));
    return a.map((each, row) =>
      b ? apply(each, b[row], ...others.map((other) => other[row])) : apply(each),
    );
  };
}

/** @param {(...numbers: number[]) => number} apply */
const arithmetic = (apply) => byRow((...values) => apply(...values.map(numeric)));

/** @param {Value} column */
function runningTotal(column) {
  let sum = 0;
  return numbersOf(column).map((each) => (sum += each || 0));
}

/**
 * @param {(a: number, b: number) => number} pick
 * @param {Value} values
 * @param {Value} [where]
 */
function extreme(pick, values, where) {
  const counts = (/** @type {number} */ row) => where === undefined || isTrue(rowsOf(where)[row]);
  const candidates = numbersOf(values).filter((each, row) => !Number.isNaN(each) && counts(row));
  return candidates.length ? candidates.reduce((a, b) => pick(a, b)) : 0;
}

/**
 * How many rows from the top pass a test that, once failed, stays failed.
 * @param {number[]} rows
 * @param {(each: number) => boolean} passes
 */
function leading(rows, passes) {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(rows[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @type {Map<number, Intl.NumberFormat>} */
const BY_DECIMALS = new Map();

/**
 * Rounded as a spreadsheet rounds: from 15 digits, with halves going up.
 * @param {number} number
 * @param {number} decimals
 */
export function digits(number, decimals) {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const format = BY_DECIMALS.get(decimals) ?? new Intl.NumberFormat("en-US", options);
  BY_DECIMALS.set(decimals, format);
  const size = format.format(Number(Math.abs(number).toPrecision(15)));
  return number < 0 && /[1-9]/.test(size) ? `-${size}` : size;
}

/** @param {(text: string) => string} finish */
const asDigits = (finish) =>
  byRow((number, decimals) => (isNumber(number) ? finish(digits(Number(number), Number(decimals))) : NaN));

/** @type {Record<string, (...operands: Value[]) => Value>} */
export const OPERATIONS = {
  add: byRow((a, b) => numeric(a) + numeric(b)),
  subtract: byRow((a, b) => numeric(a) - numeric(b)),
  multiply: byRow((a, b) => numeric(a) * numeric(b)),
  divide: byRow((a, b) => (numeric(b) ? numeric(a) / numeric(b) : NaN)),
  less: byRow((a, b) => ordered(a) < ordered(b)),
  at_most: byRow((a, b) => ordered(a) <= ordered(b)),
  more: byRow((a, b) => ordered(a) > ordered(b)),
  at_least: byRow((a, b) => ordered(a) >= ordered(b)),
  equal: byRow((a, b) => a === b),
  when: byRow((condition, yes, no) => (isTrue(condition) ? yes : no)),
  choose: (number, ...options) => options[Number(number) - 1] ?? NaN,
  is_number: byRow(isNumber),
  all_of: byRow((...conditions) => conditions.every(isTrue)),
  any_of: byRow((...conditions) => conditions.some(isTrue)),
  not: byRow((condition) => !isTrue(condition)),
  lesser: arithmetic(Math.min),
  greater: arithmetic(Math.max),
  absolute: arithmetic(Math.abs),
  floor: arithmetic(Math.floor),
  square_root: arithmetic(Math.sqrt),
  logarithm: arithmetic((number) => (number > 0 ? Math.log(number) : NaN)),
  rounded: arithmetic((number, decimals) => Math.floor(number * 10 ** decimals + 0.5) / 10 ** decimals),
  above: (column) => [0, ...numbersOf(column).slice(0, -1)].map((each) => each || 0),
  total_at: (column, rows) =>
    arithmetic((row) => (Number.isNaN(row) ? NaN : numeric(rowsOf(column)[row - 1] ?? 0) || 0))(rows),
  running_total: runningTotal,
  total: (column) => runningTotal(column).at(-1) ?? 0,
  count_numbers: (column) => rowsOf(column).filter(isNumber).length,
  sum_of_products: (...factors) => OPERATIONS.total(factors.reduce((a, b) => OPERATIONS.multiply(a, b))),
  largest: (values) => extreme(Math.max, values),
  largest_where: (where, values) => extreme(Math.max, values, where),
  smallest: (values) => extreme(Math.min, values),
  smallest_where: (where, values) => extreme(Math.min, values, where),
  count_below: (column, bounds) => {
    const rows = numbersOf(column).filter(isNumber);
    rows.sort((a, b) => a - b);
    return arithmetic((bound) => (Number.isNaN(bound) ? NaN : leading(rows, (each) => each < bound)))(bounds);
  },
  look_up: (column, rows) => byRow((row) => rowsOf(column)[Math.trunc(numeric(row)) - 1] ?? NaN)(rows),
  find: (wanted, column) => byRow((each) => rowsOf(column).indexOf(each) + 1 || NaN)(wanted),
  rank_from_top: (values, column) => {
    const rows = numbersOf(column).filter(isNumber);
    rows.sort((a, b) => b - a);
    return arithmetic((value) => (isNumber(value) ? leading(rows, (each) => each > value) + 1 : NaN))(values);
  },
  equals_above: (column) => {
    const seen = new Map();
    return rowsOf(column).map((each) => seen.set(each, (seen.get(each) ?? -1) + 1).get(each));
  },
  total_up_to: (ranks, wanted, values) => {
    const byRank = Array(rowsOf(ranks).length + 1).fill(0);
    for (const [row, rank] of numbersOf(ranks).entries()) {
      if (rank) byRank[rank] += numeric(rowsOf(values)[row]);
    }
    const totals = runningTotal(byRank);
    return arithmetic((rank) => totals[rank] ?? NaN)(wanted);
  },
  join: byRow((...pieces) => (pieces.some(Number.isNaN) ? NaN : pieces.join(""))),
  digits: asDigits((text) => text),
  short_digits: asDigits((text) => text.replaceAll(",", "").replace(/\.0*$|(\.\d*?)0+$/, "$1")),
  place_of_text: (names, picked) => rowsOf(names).map(String).indexOf(String(picked)) + 1,
  place_of_words: (names, picked) =>
    rowsOf(names)
      .map(wordsOf)
      .indexOf(wordsOf(String(picked))) + 1,
};
