// Works through the steps that reportgen/outputs/html/script.py wrote.
import { OPERATIONS, rowsOf } from "./operations.js";

/** @type {Record<string, (...operands: Value[]) => Value>} */
const REFERENCES = {
  stack: (...rows) => rows.flat(),
  slice: (column, start, stop) => rowsOf(column).slice(Number(start), Number(stop)),
};

/**
 * @param {Value} a
 * @param {Value} b
 */
const isSame = (a, b) =>
  Array.isArray(a) && Array.isArray(b) ? a.every((each, row) => Object.is(each, b[row])) : Object.is(a, b);

/** @param {PageData} data */
export function evaluator({ steps, formats }) {
  /** @type {Value[]} */
  const values = [];
  /** @param {Step} step */
  const workOut = (step) => {
    if (!Array.isArray(step)) return typeof step === "object" ? step.rows : step;
    const [operation, ...operands] = step;
    return (OPERATIONS[operation] ?? REFERENCES[operation])(...operands.map((each) => values[each]));
  };
  for (const step of steps) values.push(workOut(step));

  return {
    /** @param {number} step */
    single: (step) => rowsOf(values[step])[0],
    /** @param {number} step */
    rows: (step) => rowsOf(values[step]),
    /** @param {number} number */
    format: (number) => formats[number],
    /**
     * Takes new values for the first steps, and returns the numbers of the steps that changed.
     * @param {Single[]} inputs
     */
    enter(inputs) {
      /** @type {Set<unknown>} */
      const changed = new Set();
      steps.forEach((step, number) => {
        const isReached = Array.isArray(step) && step.some((operand) => changed.has(operand));
        if (number >= inputs.length && !isReached) return;
        const value = isReached ? workOut(step) : inputs[number];
        if (!isSame(value, values[number])) changed.add(number);
        values[number] = value;
      });
      return changed;
    },
  };
}
