// Thins a line that has more points than the screen has pixels.

/**
 * Splits `items` into at most `stretches` runs, and keeps the ends and each run's lowest, highest and first missing
 * value, so that no spike, dip or gap is lost.
 * @template Item @param {Item[]} items @param {number} stretches @param {(item: Item) => number | null} heightOf
 * @returns {Item[]}
 */
export function thinned(items, stretches, heightOf) {
  const size = Math.ceil(items.length / stretches);
  if (size <= 2) return items;
  const kept = new Set([0, items.length - 1]);
  for (let start = 0; start < items.length; start += size) {
    const end = Math.min(start + size, items.length);
    let [lowest, highest, missing, low, high] = [0, 0, 0, Infinity, -Infinity];
    for (let at = start; at < end; at++) {
      const y = heightOf(items[at]);
      if (y == null) {
        missing ||= at;
        continue;
      }
      if (y < low) [lowest, low] = [at, y];
      if (y > high) [highest, high] = [at, y];
    }
    kept.add(lowest).add(highest).add(missing);
  }
  return [...kept].sort((a, b) => a - b).map((at) => items[at]);
}
