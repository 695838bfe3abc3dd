// What reportgen/outputs/html/script.py hands to the script.

/** NaN is a figure that is not defined. */
type Single = number | string | boolean;
/** One figure, or one for each row. */
type Value = Single | Single[];
/** A value, a column of values, or an operation with the numbers of earlier steps. */
type Step = Single | { rows: Single[] } | [string, ...number[]];

interface Format {
  decimals: number;
  percent: boolean;
  prefix: string;
  scientific: boolean;
  is_text: boolean;
  never_zero: boolean;
  is_count: boolean;
  undefined: string;
}

interface PageData {
  steps: Step[];
  formats: Format[];
  views: View[];
}

/** Reads the current value of a step, or a format, by its number. */
interface Reader {
  single(step: number): Single;
  rows(step: number): Single[];
  format(number: number): Format;
}

/** Keeps one element up to date: `draw` is called when one of its steps has changed. */
interface Binding {
  steps: (number | undefined)[];
  draw(): void;
}

type View = SwitchView | SentenceView | FiguresView | TableView | ChartView | FormView;

interface SwitchView {
  kind: "switch";
  on: number;
}

interface SentenceView {
  kind: "sentence";
  text: number;
}

interface FiguresView {
  kind: "figures";
  cells: { value: number; format: number; note?: number; caption?: number }[];
}

interface ColumnView {
  label: string;
  values: number;
  format: number;
  total?: number;
  shading?: string;
  /** The CSS classes of its cells. */
  kind?: string;
}

interface TableView {
  kind: "table";
  columns: ColumnView[];
  shown: number[];
  /** Rows that are there only to calculate. */
  unreal: number[];
  /** In place of that list, where an edit can change it. */
  real?: number;
  marks: { label: string; row: number }[];
}

interface AxisView {
  title: string;
  format: number;
  least: number | null;
  most: number | null;
}

interface SeriesView {
  name: string;
  style: string;
  shift: number;
  half: number;
  x: number;
  y: number;
  low?: number;
  high?: number;
  hover?: number;
}

interface ChartView {
  kind: "chart";
  frame: [left: number, right: number, top: number, bottom: number];
  /** Which categories have a label; 0 where x is a number. */
  every: number;
  x: AxisView;
  y: AxisView;
  series: SeriesView[];
}

/** A point of a series: its row, its values, and where it is drawn. */
interface Point {
  row: number;
  x: number;
  y: number;
  across: number;
  down: number;
}

/** A series with the points that it has now. A gap is an upright line between two curves, such as KS. */
interface DrawnSeries {
  series: SeriesView;
  points: Point[];
  kind: "line" | "markers" | "gap" | "categories";
}

/** A point that a tooltip can describe. */
interface Place {
  point: Point;
  on: DrawnSeries;
}

interface FieldView {
  name: string;
  option: string;
  flag: string;
  label: string;
  currency: string;
  /** A share is typed in per cent. */
  isShare: boolean;
  isPrice: boolean;
  advice: string;
  least: number;
  most: number;
  whole: boolean;
  /** At most one field of a group may be filled. */
  group: string;
  /** The options of which one must be filled too. */
  needs: string[];
  /** The names of the grades, for a threshold that counts them. The last grade is 1. */
  grades: string[];
}

/** A field with its element, and with what it held when the report was made. */
interface Field extends FieldView {
  control: HTMLInputElement | HTMLSelectElement;
  firstText: string;
  firstValue: Single;
  note: number;
  /** The number of the edit that filled it, or 0 while it is empty. */
  filledAt: number;
}

/** Its fields are the first steps, in order. */
interface FormView {
  kind: "form";
  fields: FieldView[];
  notes: number[];
  action: string;
}
