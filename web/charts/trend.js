// Draws a project's index, and each benchmark's small chart.
import { extent } from '../collections.js';
import { svg } from '../dom.js';
import { formatRatio, formatTime, placeName } from '../format.js';
import { color } from '../theme.js';
import { paintFlags } from './history.js';
import { rule } from './paint.js';
import { axisWith, evenTicks, lineChart, placeAxis } from './setup.js';

const SMALL = { width: 240, height: 64, margin: 4 };
/** A small chart spans at least this much, and the index a quarter of it, so that quiet noise looks quiet. */
const LEAST_SPAN = 0.2;

/** From the lowest ratio to the highest, with 1 between. @param {Api.Figure[]} ratios @param {number} least */
function rangeOf(ratios, least) {
  const { low, high } = extent([1, ...ratios]);
  const margin = Math.max((high - low) * 0.08, (least - (high - low)) / 2);
  return { min: Math.max(0, low - margin), max: high + margin };
}

/** @param {HTMLCanvasElement} canvas @param {Api.Trend} trend */
export function drawIndex(canvas, { index, places, releases }) {
  const flags = releases.flatMap(({ name, place }) => (place == null ? [] : { x: place, flag: name, tone: 'calm' }));
  /** @type {import('./setup.js').Plugin} */
  const layers = {
    id: 'index',
    beforeDatasetsDraw(chart) {
      const y = chart.scales.y.getPixelForValue(1);
      rule(chart.ctx, [chart.chartArea.left, y], [chart.chartArea.right, y], color('subtle'));
      paintFlags(chart, [...flags].reverse());
    },
  };
  const ink = color('accent');
  /** @param {import('./setup.js').Scale} axis */
  const ticks = ({ min, max }) => evenTicks(min, max, 6).map((value) => ({ value, text: formatRatio(value) }));
  return lineChart(
    canvas,
    [{ label: 'Index', data: index.map((y, x) => ({ x, y })), borderColor: ink, backgroundColor: ink }],
    {
      scales: { x: placeAxis(places), y: axisWith(ticks, rangeOf(index, LEAST_SPAN / 4)) },
      plugins: [layers],
      options: { layout: { padding: { top: 18 } } },
      tooltip: {
        callbacks: {
          title: (/** @type {import('./setup.js').TooltipItem[]} */ [{ dataIndex: at }]) =>
            [places[at].commit && placeName(places[at]), formatTime(places[at].time)].filter(Boolean).join(' · '),
          label: (/** @type {import('./setup.js').TooltipItem} */ { dataIndex: at }) => formatRatio(index[at]),
        },
      },
    },
  );
}

/** @param {Api.Figure[]} path ratios to the start @param {string} tone */
export function pathPicture(path, tone) {
  const { width, height, margin } = SMALL;
  const { min, max } = rangeOf(path, LEAST_SPAN);
  const y = (/** @type {number} */ ratio) => (height - ((ratio - min) / (max - min)) * height).toFixed(1);
  const x = (/** @type {number} */ at) =>
    (margin + (at / Math.max(1, path.length - 1)) * (width - 2 * margin)).toFixed(1);
  const points = path.flatMap((ratio, at) => (ratio == null ? [] : `${x(at)},${y(ratio)}`));
  return svg(
    'svg',
    { class: `spark ${tone}`, viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    svg('path', { class: 'before', d: `M0,${y(1)}h${width}` }),
    svg('polyline', { points: points.join(' ') }),
    svg('path', { class: 'dot', d: `M${points.at(-1)}h0` }),
  );
}
