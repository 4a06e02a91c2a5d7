// A history's points as text: the picked one below the chart, and all of them in its table.
import { getResult } from '../api.js';
import { fill, h, joined } from '../dom.js';
import { counted, formatCount, formatInterval, formatTime, formatValue, hardwareName } from '../format.js';
import { pageUrl } from '../router.js';
import { commitLink, jobLink, loudDoubts, tailFigure, trustLabel } from '../ui/labels.js';
import { STATISTICS, isWithoutHost, readingOf } from './histories.js';

/** @typedef {{point: Api.Point, history: import('./histories.js').PlacedHistory, place: number, x: number}} Spot */

/** @param {Api.Point} point @param {Api.Statistic} name @param {string} unit */
export const percentileFigure = (point, name, unit) =>
  name === 'p50' ? formatValue(point.p50, unit) : tailFigure(point, point[name], unit);

/** @param {Spot} spot */
export function pointSummary({ point, history }) {
  const { unit, convert } = readingOf(history.unit);
  /** @param {Api.Statistic} name */
  const reading = (name) => percentileFigure({ ...point, [name]: convert(point[name], point.frames) }, name, unit);
  const more = h('span');
  const failure = h('p.doubt.subtle.clamped');
  // If this fails, only the job and the error are left out; the result's own page would tell of it.
  getResult(point.result).then(
    ({ run_details: run, error }) => {
      fill(more, jobLink(run) && [' · ', jobLink(run)]);
      fill(failure, error);
    },
    () => {},
  );
  return [
    h(
      'div',
      null,
      h('p', null, joined([commitLink(point.commit), formatTime(point.time)]), more),
      h(
        'p.subtle',
        null,
        joined([
          point.n > 0 && counted(point.n, 'sample'),
          trustLabel(point),
          point.host_factor != null && `measured ${point.host_factor.toFixed(2)} times as large`,
          history.label,
        ]),
      ),
    ),
    h(
      'dl.figures',
      null,
      STATISTICS.filter((name) => point[name] != null).map((name) =>
        h(
          'div',
          { title: formatInterval(point, name, history.unit) },
          h('dt', null, point.sample_kind === 'summary' ? 'value' : name),
          h('dd', null, reading(name)),
        ),
      ),
    ),
    h(
      'a.button.primary',
      { href: pageUrl(`results/${point.result}`) },
      point.n && point.sample_kind !== 'percentiles' ? 'Samples and details' : 'Details',
    ),
    point.failed && failure,
    loudDoubts(point)
      .slice(0, 1)
      .map(({ meaning, advice }) => h('p.doubt.subtle', null, meaning, ' ', advice)),
  ];
}

/** @param {boolean} withHistory whether rows come from several series @returns {Column<Spot>[]} */
export const pointColumns = (withHistory) => [
  {
    label: 'Result',
    key: 'time',
    value: ({ point }) => point.time,
    cell: ({ point }) => h('a', { href: pageUrl(`results/${point.result}`) }, formatTime(point.time)),
  },
  { label: 'Commit', cell: ({ point }) => commitLink(point.commit), key: 'commit', value: ({ point }) => point.commit },
  { key: 'branch', value: ({ history }) => history.branch },
  { key: 'series', value: ({ history }) => history.series.id },
  { key: 'testbed', value: ({ history }) => history.series.testbed },
  { key: 'params', value: ({ history }) => JSON.stringify(history.series.params) },
  { key: 'hardware', value: ({ history }) => hardwareName(history.series) },
  { key: 'version', value: ({ history }) => history.series.version },
  { label: 'Series', cell: withHistory ? ({ history }) => history.label : undefined },
  {
    label: 'Samples',
    kind: 'number',
    cell: ({ point }) => formatCount(point.n),
    key: 'n',
    value: ({ point }) => point.n,
  },
  ...STATISTICS.flatMap(
    (name) =>
      /** @type {Column<Spot>[]} */ ([
        {
          label: name,
          kind: 'number',
          key: name,
          value: ({ point }) => point[name],
          cell: ({ point, history }) => [
            percentileFigure(point, name, history.unit),
            h('small', null, formatInterval(point, name, history.unit)),
          ],
        },
        { key: `${name}_low`, value: ({ point }) => point[`${name}_low`] },
        { key: `${name}_high`, value: ({ point }) => point[`${name}_high`] },
      ]),
  ),
  { key: 'unit', value: ({ history }) => history.unit },
  ...(isWithoutHost() ? [{ key: 'host_factor', value: (/** @type {Spot} */ { point }) => point.host_factor }] : []),
  { key: 'frames', value: ({ point }) => point.frames },
  {
    label: 'Tail',
    cell: ({ point }) => trustLabel(point),
    key: 'tail_is_trustworthy',
    value: ({ point }) => point.tail_is_trustworthy,
  },
  { key: 'doubts', value: ({ point }) => point.doubts.join(' ') },
  { key: 'failed', value: ({ point }) => Boolean(point.failed) },
];
