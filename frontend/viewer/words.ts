/** Numbers and lists as text. */

import type { Values } from "./scene";

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** The first few and the last. */
export function listed<T>(things: T[], name: (thing: T) => string, most = 4): string {
  if (things.length <= most) return things.map(name).join(", ");
  return [...things.slice(0, most - 1).map(name), "…", name(things[things.length - 1])].join(", ");
}

export function numberText(values: Values, nth: number, digits: number): string {
  const number = values.numbers[nth];
  if (values.unset[nth]) return "?";
  if (values.texts) return values.texts[number];
  if (!Number.isFinite(number)) return Number.isNaN(number) ? "nan" : number > 0 ? "inf" : "-inf";
  const isFloat = values.numbers instanceof Float32Array || values.numbers instanceof Float64Array;
  if (!isFloat || number === 0) return `${number}`;
  const [rounded, size] = [Number(number.toPrecision(digits)), Math.abs(number)];
  return size < 1e-4 || size >= 1e7 ? rounded.toExponential() : `${rounded}`;
}

export function valueText(values: Values, row: number, digits = 7): string {
  const { width } = values;
  const parts = Array.from({ length: width }, (_, n) =>
    numberText(values, row * width + n, digits),
  );
  return width === 1 ? parts[0] : `(${parts.join(", ")})`;
}

/** As many digits as fit in a cell, or else too many. A whole part is never rounded away. */
export function shortText(values: Values, row: number, room: number): string {
  if (values.width > 1) return "";
  const size = Math.abs(values.numbers[row]);
  const fewest = size >= 1 && size < 1e7 ? Math.floor(Math.log10(size)) + 1 : 1;
  for (let digits = Math.max(4, fewest); digits >= fewest; digits--) {
    const text = numberText(values, row, digits).replace(/^(-?)0\./, "$1.");
    if (text.length <= room || digits === fewest) return text;
  }
  return "";
}
