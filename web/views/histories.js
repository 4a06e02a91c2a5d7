// The histories that share a benchmark's chart, and how the URL's choices turn them into lines.
import { apiUrl, get, request } from '../api.js';
import { trustShape } from '../charts/history.js';
import { thinned } from '../charts/thin.js';
import { mergeHistories } from '../charts/timeline.js';
import { extent } from '../collections.js';
import { branchName, formatRatio, formatValue, hardwareName, paramTexts } from '../format.js';
import { param, paramList } from '../router.js';
import { color, lineColor } from '../theme.js';
import { budgetName, toneOf } from '../ui/labels.js';

/** One series on one branch. It is an overlay unless it is the page's benchmark, parameters, testbed and branch.
 * @typedef {{series: Api.Series, isOverlay: boolean, markers: Api.Marker[]} & Api.History} SeriesHistory */
/** @typedef {SeriesHistory & {label: string, color: string | null, positions: number[]}} PlacedHistory */
/** @typedef {import('../charts/history.js').Plot} Plot */
/** @typedef {import('./point.js').Spot} Spot */

/** @type {Api.Statistic[]} */
export const STATISTICS = ['p50', 'p95', 'p99'];
export const POINTS_AT_FIRST = 20000;
export const MOST_POINTS = 100000;
const DASHES = { p50: [], p95: [6, 3], p99: [2, 3] };
/** A thinned line has two dots in each stretch of this width. */
const STRETCH_PIXELS = 4;
const NS_A_SECOND = 1e9;
/** Figures further apart than this many times open on a log scale: a linear one would press the median flat. */
const WIDEST_LINEAR = 10;

export const isWithoutHost = () => param('host') === 'out';
/** @param {string | null} branch */
const historyQuery = (branch) => ({ branch, without_host: isWithoutHost() ? 'true' : null });

/** What is the same for all series of one row of the project's page. @param {Api.Series} series */
export const rowKey = ({ benchmark, params, metric, unit, testbed }) =>
  JSON.stringify([benchmark, paramTexts(params).sort(), metric, unit, testbed]);

/** @param {number} id @param {string | null} branch @returns {Promise<[Api.History, {markers: Api.Marker[]}]>} */
export const getHistory = (id, branch) =>
  Promise.all([
    get(
      `series/${id}/history`,
      { ...historyQuery(branch), limit: param('older') ? MOST_POINTS : POINTS_AT_FIRST },
      'points',
    ),
    get(`series/${id}/markers`, { branch }),
  ]);

/** @param {Api.Series} series @param {string | null} branch @param {boolean} isOverlay
 * @returns {Promise<SeriesHistory>} */
export async function loadHistory(series, branch, isOverlay) {
  const [history, { markers }] = await getHistory(series.id, branch);
  return { ...history, series, markers, isOverlay };
}

/** The points that are older than those that the histories hold, newest first. @param {PlacedHistory[]} histories */
export async function olderSpots(histories) {
  /** @type {Spot[]} */
  const spots = [];
  for (const history of histories) {
    for (let cursor = history.next; cursor;) {
      /** @type {Api.History} */
      const page = await request(
        apiUrl(`series/${history.series.id}/history`, { ...historyQuery(history.branch), cursor }),
      );
      for (const point of page.points.reverse()) spots.push({ point, history, place: -1, x: -1 });
      cursor = page.next;
    }
  }
  return spots;
}

/** Names each history by what sets it apart. @param {SeriesHistory[]} histories */
function labelsOf(histories) {
  const traits = histories.map(({ series, branch }) => [
    branchName(branch),
    paramTexts(series.params).join(' ') || series.benchmark,
    series.testbed,
    series.version ? `version ${series.version}` : 'no version',
    hardwareName(series),
  ]);
  return traits.map((own) => own.filter((trait, at) => traits.some((other) => other[at] !== trait)).join(' · '));
}

/** Histories that follow one another keep the percentiles' colours; histories side by side get a colour each.
 * @param {SeriesHistory[]} histories with at least one point each */
export function placeHistories(histories) {
  const { places, positions } = mergeHistories(histories.map(({ points }) => points));
  const spans = positions.map((own) => [own[0], own[own.length - 1]]).sort(([a], [b]) => a - b);
  const overlap = spans.some(([start], at) => at > 0 && start <= spans[at - 1][1]);
  const isColored = overlap || histories.some(({ isOverlay }) => isOverlay);
  const labels = labelsOf(histories);
  /** @type {PlacedHistory[]} */
  const placed = histories.map((history, at) => ({
    ...history,
    label: labels[at],
    color: isColored ? lineColor(at) : null,
    positions: positions[at],
  }));
  return { places, placed };
}

/** The places that the URL zooms to. It names them by result, so that it outlasts new runs.
 * @param {PlacedHistory[]} histories @param {number} count of all places */
export function zoomOf(histories, count) {
  /** @param {string} name */
  const placeOf = (name) => {
    if (!param(name)) return undefined;
    const result = Number(param(name));
    return histories
      .map(({ points, positions }) => positions[points.findIndex((point) => point.result === result)])
      .find((place) => place !== undefined);
  };
  const last = placeOf('to') ?? count - 1;
  const newest = Math.floor(Number(param('last')));
  return { first: Math.min(last, placeOf('from') ?? (newest > 0 ? Math.max(0, count - newest) : 0)), last };
}

/** The history's points that are in view, from left to right.
 * @param {PlacedHistory} history @param {{first: number, last: number}} zoom @returns {Spot[]} */
function visible(history, { first, last }) {
  const byDate = param('axis') === 'date';
  const spots = [];
  for (let at = 0; at < history.points.length; at++) {
    const point = history.points[at];
    const place = history.positions[at];
    if (place >= first && place <= last)
      spots.push({ point, history, place, x: byDate ? Date.parse(point.time) : place });
  }
  return byDate ? spots.sort((a, b) => a.x - b.x) : spots;
}

/** The percentiles that the histories have, and those of them that are switched on.
 * @param {SeriesHistory[]} histories */
export function statisticsOf(histories) {
  // p50's line also carries the marks of failures, so it is there even when all failed.
  const offered = STATISTICS.filter(
    (name) => name === 'p50' || histories.some(({ points }) => points.some((point) => point[name] != null)),
  );
  const shown = offered.filter((name) => !paramList('hide').includes(name));
  return { offered, shown: shown.length ? shown : offered };
}

/** @param {Api.Figure} ns a call's time @param {number} frames */
export const frameRate = (ns, frames) => (ns ? (frames * NS_A_SECOND) / ns : null);

/** Per call, per frame or as a frame rate. @param {string} unit */
export function readingOf(unit) {
  const per = unit === 'ns' ? param('per') : null;
  /** @param {Api.Figure} value @param {number} frames */
  const convert = (value, frames) => {
    if (per === 'fps') return frameRate(value, frames);
    return per === 'frame' && value != null ? value / frames : value;
  };
  const words =
    new Map([
      ['fps', ' in fps'],
      ['frame', ' per frame'],
    ]).get(per ?? '') ?? '';
  return { unit: per === 'fps' ? 'fps' : unit, convert, isInverse: per === 'fps', words };
}

/** A percentile of a point and its interval, as they are read. @param {string} unit the stored one
 * @param {Api.Statistic} statistic */
export function estimateReader(unit, statistic) {
  const { convert, isInverse } = readingOf(unit);
  /** @type {['p50_low' | 'p95_low' | 'p99_low', 'p50_high' | 'p95_high' | 'p99_high']} */
  const bounds = [`${statistic}_low`, `${statistic}_high`];
  const [low, high] = isInverse ? bounds.reverse() : bounds;
  return (/** @type {Api.Point} */ point) => ({
    y: convert(point[statistic], point.frames),
    low: convert(point[low], point.frames),
    high: convert(point[high], point.frames),
  });
}

/** @param {PlacedHistory} history @param {Api.Statistic} statistic */
export const lookOf = (history, statistic) => ({
  color: history.color ?? color(statistic),
  dash: history.color ? DASHES[statistic] : [],
});

/** @param {PlacedHistory} history @param {Spot[]} shown @param {Api.Statistic} statistic
 * @returns {import('../charts/history.js').Line} */
function lineOf(history, shown, statistic) {
  const { convert } = readingOf(history.unit);
  const read = estimateReader(history.unit, statistic);
  /** @param {Spot} spot */
  const dotOf = ({ point, x }) => ({ x, point, ...read(point) });
  const drawn = thinned(shown, Math.ceil(innerWidth / STRETCH_PIXELS), ({ point }) =>
    convert(point[statistic], point.frames),
  );
  const marked = shown
    .filter(({ point }) => point.failed || trustShape(point, statistic))
    .map(dotOf)
    .filter(({ point, y }) => point.failed || y != null);
  return {
    label: lineName(history, statistic),
    statistic,
    ...lookOf(history, statistic),
    dots: drawn.map(dotOf),
    marked,
  };
}

/** @param {PlacedHistory} history @param {Api.Statistic} statistic */
export const lineName = (history, statistic) =>
  history.color && history.label ? `${statistic} · ${history.label}` : statistic;

/** The history's markers, and the seam where it takes over from another.
 * @param {PlacedHistory} history @param {Spot[]} shown @param {Api.Change[]} changes
 * @returns {import('../charts/history.js').Flag[]} */
function flagsOf(history, shown, changes) {
  const markers = [...history.markers];
  const start = history.points[0].result;
  if (!history.color && history.positions[0] > 0 && !markers.some(({ result }) => result === start)) {
    markers.push({ result: start, kind: 'new series', text: `From here on: ${history.label}`, change: null });
  }
  const marked = new Set(markers.map(({ result }) => result));
  const spots = new Map(shown.filter(({ point }) => marked.has(point.result)).map((spot) => [spot.point.result, spot]));
  return markers.flatMap(({ result, kind, text, change: id, release }) => {
    const spot = spots.get(result);
    const change = changes.find((each) => each.id === id);
    const tone = change?.state === 'dismissed' ? 'calm' : toneOf(change?.direction);
    const flag = change ? `${change.statistic} ${formatRatio(change.ratio)}` : (release ?? kind.replace('_', ' '));
    return spot ? [{ ...spot, isChange: kind === 'change', tone, flag, text }] : [];
  });
}

/** A log scale has no place for zero or less. @param {Plot['lines']} lines */
function scaleFor(lines) {
  const { low, high } = extent(lines.flatMap(({ dots }) => dots.map(({ y }) => y)));
  const canBeLogarithmic = low > 0 && low <= high;
  const isWanted = param('scale') ? param('scale') === 'log' : high > low * WIDEST_LINEAR;
  return { canBeLogarithmic, logarithmic: canBeLogarithmic && isWanted };
}

/** @param {PlacedHistory[]} histories @param {Api.Point[]} places @param {Api.Change[]} changes
 * @param {Api.BudgetOutcome | null} budget @returns {Plot} */
export function plotOf(histories, places, changes, budget) {
  const zoom = zoomOf(histories, places.length);
  const { unit, convert } = readingOf(histories[0].unit);
  const statistics = statisticsOf(histories).shown;
  const shown = histories.map((history) => visible(history, zoom));
  const deadline = budget && convert(budget.deadline, budget.frames || 1);
  const flags = histories.flatMap((history, at) => flagsOf(history, shown[at], changes));
  const lines = histories
    .flatMap((history, at) => statistics.map((statistic) => lineOf(history, shown[at], statistic)))
    .filter(({ dots }) => dots.some(({ y, point }) => y != null || point.failed));
  return {
    ...zoom,
    ...scaleFor(lines),
    places,
    unit,
    lines,
    spots:
      shown.length > 1
        ? shown.flat().sort((a, b) => a.x - b.x || Number(b.history.isOverlay) - Number(a.history.isOverlay))
        : shown[0],
    flags: [...new Map(flags.map((flag) => [`${flag.x} ${flag.text}`, flag])).values()].sort((a, b) => a.x - b.x),
    budget: deadline ? { value: deadline, label: `${budgetName(budget, unit)}: ${formatValue(deadline, unit)}` } : null,
    hasFrameRate: Boolean(budget?.frames),
    intervals: !paramList('hide').includes('intervals'),
    byDate: param('axis') === 'date',
  };
}
