/** The inverse of `pack` in clkit/viz/viewer/page.py. */

import type { Scene } from "./scene";

const ARRAYS = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};
type Reference = [keyof typeof ARRAYS, number, number, boolean];

export async function unpack(base64: string): Promise<Scene> {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) packed[n] = text.charCodeAt(n);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const blob = bytes.indexOf(10) + 1;

  function array([dtype, start, end, isSummed]: Reference) {
    const stored = new ARRAYS[dtype](bytes.buffer.slice(blob + start, blob + end));
    if (!isSummed) return stored;
    const sums = new Float64Array(stored);
    for (let n = 1; n < sums.length; n++) sums[n] += sums[n - 1];
    return sums;
  }
  const json = new TextDecoder().decode(bytes.subarray(0, blob));
  return JSON.parse(json, (_, value) => (value?.$ ? array(value.$) : value));
}
