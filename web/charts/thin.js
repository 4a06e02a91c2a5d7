// Thins a line that has more points than the screen has pixels.

/**
 * Splits `dots` into at most `stretches` runs, and keeps the ends and each run's lowest, highest and first missing
 * value, so that no spike, dip or gap is lost.
 * @template {{y: number | null}} Dot @param {Dot[]} dots @param {number} stretches @returns {Dot[]}
 */
export function thinned(dots, stretches) {
  const size = Math.ceil(dots.length / stretches);
  if (size <= 2) return dots;
  const kept = new Set([0, dots.length - 1]);
  for (let start = 0; start < dots.length; start += size) {
    let [lowest, highest, missing] = [-1, -1, -1];
    for (let at = start; at < Math.min(start + size, dots.length); at++) {
      const { y } = dots[at];
      if (y == null) {
        if (missing < 0) missing = at;
        continue;
      }
      if (y < (dots[lowest]?.y ?? Infinity)) lowest = at;
      if (y > (dots[highest]?.y ?? -Infinity)) highest = at;
    }
    kept.add(lowest).add(highest).add(missing);
  }
  return dots.filter((_, at) => kept.has(at));
}
