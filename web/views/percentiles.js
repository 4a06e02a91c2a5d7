// The percentile chart of a benchmark's page, with its controls, zoom and picked point.
import { figure, legendSwatch } from '../charts/figure.js';
import { drawHistory } from '../charts/history.js';
import { pointerPlugin } from '../charts/pointer.js';
import { distinct, extent } from '../collections.js';
import { fill, h } from '../dom.js';
import { counted, formatCount } from '../format.js';
import { listWith, navigate, noteState, pageUrl, param, paramList, setState } from '../router.js';
import { color } from '../theme.js';
import { stateSwitch } from '../ui/controls.js';
import { pointColumns, pointSummary, pointTip } from './point.js';
import {
  MOST_POINTS,
  POINTS_AT_FIRST,
  isWithoutHost,
  lookOf,
  olderSpots,
  readingOf,
  statisticsOf,
} from './histories.js';

/** @typedef {import('./histories.js').PlacedHistory} PlacedHistory */
/** @typedef {import('./point.js').Spot} Spot */
/** @typedef {import('../charts/history.js').Plot} Plot */

/** Points this much further across than the nearest may still be picked, so that a spike in a crowd can be. */
const PICK_PIXELS = 3;
const NEWEST_COUNTS = [30, 100, 1000];
export const NO_ZOOM = { from: null, to: null, last: null, 'history-page': null };

/** @param {Spot[]} spots */
const hostNote = (spots) =>
  spots.some(({ point }) => point.host_factor != null)
    ? 'What each run shared with the rest of its suite is taken out. '
    : 'Nothing was taken out: that needs 20 runs in which it moved with a suite of 5 or more. ';

/** A percentile's look, whichever history it is of. @param {PlacedHistory} history @param {Api.Statistic} name */
const statisticEntry = (history, name) => ({
  ...lookOf(history, name),
  label: name,
  ...(history.color && { color: color('text') }),
});

/** It explains the marks that are drawn.
 * @param {PlacedHistory[]} histories @param {Plot} plot @returns {LegendEntry[]} */
function legendOf(histories, plot) {
  const dots = plot.lines.flatMap((line) => line.dots);
  const trusts = new Set(plot.spots.map(({ point }) => point.trust));
  const { offered, shown } = statisticsOf(histories);
  const hasTail = shown.some((name) => name !== 'p50');
  const hasBands = plot.intervals && dots.some(({ point }) => point.p50_low != null);
  return [
    ...(offered.length > 1 ? shown.map((name) => statisticEntry(histories[0], name)) : []),
    ...histories.map((history) => history.color && { label: history.label, color: history.color, sign: 'block' }),
    hasBands && { label: '95% interval', color: color('band'), sign: 'block' },
    hasTail &&
      trusts.has('untrusted') && {
        label: 'Untrusted tail: too few single calls behind it',
        color: color('text'),
        sign: 'cross',
      },
    hasTail &&
      trusts.has('doubtful') && { label: 'Tail in doubt: pick it to see why', color: color('text'), sign: 'diamond' },
    trusts.has('failed') && { label: 'Failed', color: color('bad'), sign: 'block' },
  ].flatMap((entry) => entry || []);
}

/** @param {PlacedHistory[]} histories */
function lineToggles(histories) {
  const { offered, shown } = statisticsOf(histories);
  /** @param {string} name @param {Child} label @param {boolean} isOn */
  const toggle = (name, label, isOn) =>
    h(
      'button',
      { id: `show-${name}`, 'aria-pressed': String(isOn), onclick: () => setState(listWith('hide', name, isOn)) },
      label,
    );
  return (
    offered.length > 1 &&
    h(
      'div.switch',
      { role: 'group', 'aria-label': 'Lines shown' },
      offered.map((name) =>
        toggle(name, [legendSwatch(statisticEntry(histories[0], name)), name], shown.includes(name)),
      ),
      toggle('intervals', 'Intervals', !paramList('hide').includes('intervals')),
    )
  );
}

/** @param {PlacedHistory[]} histories @param {Plot} plot */
function zoomButtons(histories, { places, first, last }) {
  const isWhole = first === 0 && last === places.length - 1;
  const counts = NEWEST_COUNTS.filter((count) => count < places.length);
  const hasOlder = histories.some(({ next }) => next) && !param('older');
  /** @param {string} label @param {boolean} isOn @param {import('../router.js').Query} state */
  const button = (label, isOn, state) =>
    h(
      'button',
      {
        id: `zoom-${label.replaceAll(' ', '-')}`,
        'aria-pressed': String(isOn),
        onclick: () => setState({ ...NO_ZOOM, ...state }),
      },
      label,
    );
  return (
    (counts.length > 0 || !isWhole) &&
    h(
      'div.switch',
      { role: 'group', 'aria-label': 'Zoom' },
      counts.map((count) => button(`Last ${formatCount(count)}`, param('last') === String(count), { last: count })),
      button(hasOlder ? `Last ${formatCount(POINTS_AT_FIRST)}` : 'All', isWhole, {}),
      hasOlder && button(`Up to ${formatCount(MOST_POINTS)}`, false, { older: 1 }),
    )
  );
}

/** The index of the spot that is nearest across a pixel, and of those nearest in height.
 * @param {Plot} plot @param {import('../charts/setup.js').Chart} chart @param {number} x @param {number} y */
function spotAt({ spots, lines }, { scales, chartArea }, x, y) {
  const [value, beside] = [x, x + PICK_PIXELS].map((pixel) => scales.x.getValueForPixel(pixel) ?? 0);
  const reach = extent(spots.map((spot) => Math.abs(spot.x - value))).low + beside - value;
  const statistics = distinct(lines.map(({ statistic }) => statistic));
  const { convert } = readingOf(spots[0].history.unit);
  let [nearest, least] = [0, Infinity];
  spots.forEach(({ point, x: across }, at) => {
    if (Math.abs(across - value) > reach) return;
    const figures = statistics.map((name) => convert(point[name], point.frames)).filter((each) => each != null);
    // A failure is marked at the bottom.
    for (const height of figures.length ? figures.map((each) => scales.y.getPixelForValue(each)) : [chartArea.bottom]) {
      const distance = Math.hypot(scales.x.getPixelForValue(across) - x, height - y);
      if (distance < least) [nearest, least] = [at, distance];
    }
  });
  return nearest;
}

/** Picking and zooming, by pointer and by key. @param {Plot} plot
 * @param {HTMLElement} summary where the picked point is described */
function interaction(plot, summary) {
  const { spots, places, first, last } = plot;
  const wanted = Number(param('point'));
  let picked = spots.findIndex(({ point }) => point.result === wanted);
  if (picked < 0) picked = spots.map(({ history }) => history.isOverlay).lastIndexOf(false);
  if (picked < 0) picked = spots.length - 1;
  fill(summary, pointSummary(spots[picked]));

  /** @param {number} at */
  function pick(at) {
    picked = Math.max(0, Math.min(at, spots.length - 1));
    noteState({ point: spots[picked].point.result });
    fill(summary, pointSummary(spots[picked]));
  }
  /** @param {number} from @param {number} to places */
  const zoomTo = (from, to) =>
    to > from &&
    setState({ ...NO_ZOOM, from: from > 0 && places[from].result, to: to < places.length - 1 && places[to].result });
  /** @param {number} factor */
  const zoomBy = (factor) => {
    const reach = Math.max(1, Math.ceil(((last - first) * factor) / 2));
    const from = Math.max(0, Math.min(spots[picked].place - reach, places.length - 1 - 2 * reach));
    zoomTo(from, from + 2 * reach);
  };
  return pointerPlugin({
    picked: () => spots[picked].x,
    pointAt: (chart, x, y) => spotAt(plot, chart, x, y),
    tipOf: (at) => pointTip(spots[at], plot),
    onPick: pick,
    onZoom(from, to) {
      const { low, high } = extent(spots.filter(({ x }) => x >= from && x <= to).map(({ place }) => place));
      zoomTo(low, high);
    },
    keys: {
      ArrowLeft: () => pick(picked - 1),
      ArrowRight: () => pick(picked + 1),
      Home: () => pick(0),
      End: () => pick(spots.length - 1),
      Enter: () => navigate(pageUrl(`results/${spots[picked].point.result}`)),
      '+': () => zoomBy(0.5),
      '=': () => zoomBy(0.5),
      '-': () => zoomBy(2),
      Escape: () => setState(NO_ZOOM),
    },
  });
}

/** @param {PlacedHistory[]} histories @param {Plot} plot @param {string} subject @param {Child} overlayControls */
export function percentilesFigure(histories, plot, subject, overlayControls) {
  const { spots } = plot;
  const summary = h('div.picked', { 'aria-live': 'polite' });
  const pointer = interaction(plot, summary);
  const { unit } = histories[0];
  const hasFrames = spots.some(({ point }) => point.frames > 1);
  const { isInverse: isRate, words } = readingOf(unit);
  return figure({
    id: 'history',
    title: `History${words}${isWithoutHost() ? ' without the host' : ''}`,
    takesKeys: true,
    subject,
    note: [
      counted(spots.length, 'result'),
      isRate && ' as frames a second, so slower is lower',
      '. ',
      isWithoutHost() && hostNote(spots),
      h('span.hint', null, 'Click a point or use ← → to pick it; drag or press + − to zoom.'),
    ],
    draw: (canvas) => drawHistory(canvas, plot, pointer),
    legend: legendOf(histories, plot),
    columns: pointColumns(histories.length > 1, unit),
    rows: () => [...spots].reverse(),
    unloadedRows: () => olderSpots(['from', 'to', 'last'].some((name) => param(name)) ? [] : histories),
    above: h(
      'div.toolbar',
      null,
      lineToggles(histories),
      unit === 'ns' &&
        (hasFrames || plot.hasFrameRate || isRate) &&
        stateSwitch('per', 'Reading', [
          ['', 'Per call'],
          ...(hasFrames ? [/** @type {[string, string]} */ (['frame', 'Per frame'])] : []),
          ['fps', 'fps'],
        ]),
      plot.canBeLogarithmic &&
        stateSwitch(
          'scale',
          'Scale',
          [
            ['linear', 'Linear'],
            ['log', 'Log'],
          ],
          plot.logarithmic ? 'log' : 'linear',
        ),
      (unit === 'ns' || histories[0].series.better === 'higher') &&
        stateSwitch('host', 'Host', [
          ['', 'As measured'],
          ['out', 'Without host'],
        ]),
      stateSwitch('axis', 'Axis', [
        ['', 'Commits'],
        ['date', 'Dates'],
      ]),
      zoomButtons(histories, plot),
      overlayControls,
    ),
    below: summary,
  });
}
