// Word-sized pictures in SVG: a row's trend, a change's before and after, and a ratio's interval.
import { extent } from '../collections.js';
import { svg } from '../dom.js';

const SIZE = { width: 120, height: 28, margin: 3 };
/** A picture spans at least this share of its level, so that quiet noise looks quiet. */
const LEAST_SPAN = 0.2;
/** The ratio at the ends of an interval's picture. */
const WIDEST_RATIO = 2;

/** @param {string} classes @param {Child[]} shapes */
const picture = (classes, ...shapes) =>
  svg('svg', { class: `spark ${classes}`, viewBox: `0 0 ${SIZE.width} ${SIZE.height}`, 'aria-hidden': 'true' }, shapes);

/** @param {Api.Figure[]} values @returns {string[]} "x,y" for each value; "" for a missing one */
function coordinates(values) {
  const { width, height, margin } = SIZE;
  const { low, high } = extent(values);
  const span = Math.max(high - low, Math.abs(high) * LEAST_SPAN) || 1;
  const step = (width - 2 * margin) / Math.max(1, values.length - 1);
  return values.map((value, at) => {
    if (value == null) return '';
    const y = height / 2 - ((value - (low + high) / 2) / span) * (height - 2 * margin);
    return `${(width - margin - (values.length - 1 - at) * step).toFixed(1)},${y.toFixed(1)}`;
  });
}

/** @param {string[]} points @param {string} [classes] */
const line = (points, classes) => svg('polyline', { class: classes, points: points.join(' ') });

/** @param {string | undefined} point */
const dot = (point) => point && svg('path', { class: 'dot', d: `M${point}h0` });

/** @param {Api.Figure[]} values @param {string} tone */
export function sparkline(values, tone) {
  const points = coordinates(values);
  return picture(tone, line(points), dot(points.at(-1)));
}

/** @param {{values: Api.Figure[], at: number}} step `at` is the first value at the new level @param {string} tone */
export function stepPicture({ values, at }, tone) {
  const points = coordinates(values);
  return picture(tone, line(points.slice(0, at), 'before'), line(points.slice(Math.max(0, at - 1))), dot(points[at]));
}

/** A ratio and its interval on a log scale, beside a line at "no change".
 * @param {Api.Comparison} comparison @param {string} tone */
export function intervalPicture({ ratio, ratio_low: low, ratio_high: high }, tone) {
  const { width, height, margin } = SIZE;
  /** @param {number} value */
  const at = (value) => {
    const reach = Math.max(-1, Math.min(1, Math.log(Math.max(value, 0)) / Math.log(WIDEST_RATIO)));
    return `${(width / 2 + reach * (width / 2 - margin)).toFixed(1)},${height / 2}`;
  };
  return (
    ratio != null &&
    picture(
      `interval ${tone}`,
      line([`${width / 2},0`, `${width / 2},${height}`], 'before'),
      (low != null || high != null) && line([at(low ?? 0), at(high ?? Infinity)]),
      dot(at(ratio)),
    )
  );
}
