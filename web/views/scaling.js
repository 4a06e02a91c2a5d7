// How a benchmark scales: its latest results against one of its parameters.
import { getOverview } from '../api.js';
import { figure } from '../charts/figure.js';
import { TRUST_SHAPES } from '../charts/history.js';
import { mark } from '../charts/paint.js';
import { axisTitle, axisWith, lineChart, loadCharts, valueAxis, withMargin } from '../charts/setup.js';
import { distinct, extent, grouped } from '../collections.js';
import { seriesUrl } from '../context.js';
import { h } from '../dom.js';
import { branchName, byName, formatValue, paramTexts, plainText, shortened } from '../format.js';
import { pageUrl, param } from '../router.js';
import { color, lineColor } from '../theme.js';
import { asOptions, stateSelect, stateSwitch } from '../ui/controls.js';
import { nameLink, tailFigure, trustLabel } from '../ui/labels.js';
import { notice, pageHead } from '../ui/layout.js';
import { familyOf } from './benchmarks.js';

/** @typedef {{label: string, color: string, rows: Api.Row[]}} Curve */
/** @typedef {{across: string, statistic: 'p50' | 'p99', logarithmic: boolean, unit: string}} Choice */

/** @param {Api.Row} row @param {string} name */
const paramOf = (row, name) => plainText(row.params[name]);

/** One curve for each setting of the other parameters. @param {Api.Row[]} rows @param {Choice} choice
 * @returns {Curve[]} */
function curvesOf(rows, { across, statistic }) {
  const withTestbed = rows.some(({ testbed }) => testbed !== rows[0].testbed);
  /** @param {Api.Row} row */
  const setting = (row) =>
    [
      ...paramTexts(row.params).filter((text) => !text.startsWith(`${across}=`)),
      ...(withTestbed ? [row.testbed] : []),
    ].join(' ');
  const isEnough = distinct(rows.map((row) => `${setting(row)} ${paramOf(row, across)}`)).length === rows.length;
  // Where it is not, names tell the curves apart, less the parameter that some harnesses write into them.
  /** @param {Api.Row} row */
  const labelOf = (row) =>
    isEnough ? setting(row) || statistic : `${row.benchmark.replace(paramOf(row, across), '…')} ${setting(row)}`;
  return [...grouped(rows, labelOf)]
    .sort(([a], [b]) => byName(a, b))
    .map(([label, members], index) => ({ label, color: lineColor(index), rows: members }));
}

/** Where each of the parameter's values goes: numbers at their size, words in the order of their results.
 * @param {Api.Row[]} rows @param {Choice} choice */
function stopsOf(rows, { across, logarithmic }) {
  const texts = distinct([...rows].sort((a, b) => (a.p50 ?? 0) - (b.p50 ?? 0)).map((row) => paramOf(row, across)));
  const areNumbers = texts.every((text) => text !== '' && Number.isFinite(Number(text)));
  const place = logarithmic && texts.every((text) => Number(text) > 0) ? Math.log : Number;
  return texts
    .map((text, at) => ({ text, value: areNumbers ? place(Number(text)) : at }))
    .sort((a, b) => a.value - b.value);
}

/** @param {HTMLCanvasElement} canvas @param {Curve[]} curves @param {Choice} choice */
function drawScaling(canvas, curves, choice) {
  const { across, statistic, unit, logarithmic } = choice;
  const rows = curves.flatMap((curve) => curve.rows);
  const stops = stopsOf(rows, choice);
  const places = new Map(stops.map(({ text, value }) => [text, value]));
  const [first, last] = [stops[0].value, stops[stops.length - 1].value];
  const margin = (last - first) * 0.04 || 1;
  /** @param {import('../charts/setup.js').Scale} axis */
  const ticksOf = ({ chart }) => {
    let free = -Infinity;
    return stops
      .map(({ value, text }) => ({ value, text: shortened(text, 16) }))
      .filter(({ value, text }) => {
        const reach = ((text.length * 4 + 8) / (chart.width - 90)) * (last - first);
        if (value - reach < free) return false;
        free = value + reach;
        return true;
      });
  };
  const datasets = curves.map((curve) => ({
    label: curve.label,
    borderColor: curve.color,
    backgroundColor: curve.color,
    data: curve.rows
      .map((row) => ({ x: places.get(paramOf(row, across)) ?? 0, y: row[statistic], row }))
      .sort((a, b) => a.x - b.x),
  }));
  /** @param {import('../charts/setup.js').Chart} chart */
  const paintDots = ({ ctx, scales }) =>
    datasets.forEach(({ data, borderColor }) =>
      data.forEach(({ x, y, row }) => {
        const shape = (statistic === 'p99' && TRUST_SHAPES.get(row.trust)) || 'dot';
        if (y != null) mark(ctx, shape, scales.x.getPixelForValue(x), scales.y.getPixelForValue(y), 3.5, borderColor);
      }),
    );
  return lineChart(canvas, datasets, {
    scales: {
      x: axisWith(ticksOf, { min: first - margin, max: last + margin, ...axisTitle(across) }),
      y: valueAxis(unit, logarithmic, withMargin(extent(rows.map((row) => row[statistic])), logarithmic)),
    },
    tooltip: {
      callbacks: {
        title: (/** @type {any[]} */ [{ raw }]) => `${across}=${paramOf(raw.row, across)}`,
        label: (/** @type {any} */ { dataset, raw }) => `${shortened(dataset.label, 44)}  ${formatValue(raw.y, unit)}`,
      },
    },
    plugins: [{ id: 'dots', afterDatasetsDraw: paintDots }],
  });
}

/** @param {string} across @param {string} branch @returns {Column<Api.Row>[]} */
const columnsOf = (across, branch) => [
  {
    label: 'Benchmark',
    kind: 'wrap',
    cell: (row) => nameLink(row, seriesUrl(row.series, branch)),
    key: 'benchmark',
    value: (row) => row.benchmark,
  },
  { key: 'params', value: (row) => paramTexts(row.params).join(' ') },
  { key: across, value: (row) => paramOf(row, across) },
  { label: 'Testbed', cell: (row) => row.testbed, key: 'testbed', value: (row) => row.testbed },
  { label: 'p50', kind: 'number', cell: (row) => formatValue(row.p50, row.unit), key: 'p50', value: (row) => row.p50 },
  {
    label: 'p99',
    kind: 'number',
    cell: (row) => tailFigure(row, row.p99, row.unit),
    key: 'p99',
    value: (row) => row.p99,
  },
  { key: 'unit', value: (row) => row.unit },
  { label: 'Tail', cell: trustLabel, key: 'tail_is_trustworthy', value: (row) => row.tail_is_trustworthy },
];

/** The URL's value if it is one of `values`, else the first. @param {string} name @param {string[]} values */
const chosen = (name, values) => values.find((value) => value === param(name)) ?? values[0];

/** @type {View<Api.Overview>} */
export const scalingView = {
  load: async () => (await Promise.all([getOverview(param('branch')), loadCharts()]))[0],
  render({ rows: all, branch }) {
    const family = param('family') ?? '';
    const members = all.filter((row) => familyOf(row) === family && Object.keys(row.params).length);
    if (!members.length) {
      return notice(
        'Nothing to plot',
        h('p', null, `No benchmark of that name has parameters on ${branchName(branch)}.`),
        h('div.buttons', null, h('a.button.primary', { href: pageUrl('') }, 'See all benchmarks')),
      );
    }
    const metrics = distinct(members.map(({ metric }) => metric));
    const { metric, unit } = members.find((row) => row.metric === chosen('metric', metrics)) ?? members[0];
    const alike = members.filter((row) => row.metric === metric && row.unit === unit);
    const variety = (/** @type {string} */ name) => distinct(alike.map((row) => paramOf(row, name))).length;
    const names = distinct(alike.flatMap(({ params }) => Object.keys(params))).sort((a, b) => variety(b) - variety(a));
    const across = chosen('across', names);
    const statistic = param('show') === 'p99' ? 'p99' : 'p50';
    const rows = alike.filter(({ params }) => Object.hasOwn(params, across));
    const logarithmic = param('scale') !== 'linear' && rows.every((row) => (row[statistic] ?? 1) > 0);
    /** @type {Choice} */
    const choice = { across, statistic, logarithmic, unit };
    const curves = curvesOf(rows, choice);
    const isUntrusted = statistic === 'p99' && rows.some((row) => row.trust === 'untrusted');
    return {
      title: family,
      content: [
        pageHead(family, [`Latest results on ${branchName(branch)}`]),
        figure({
          id: 'scaling',
          title: `${statistic} by ${across}`,
          subject: family,
          draw: (canvas) => drawScaling(canvas, curves, choice),
          legend: [
            ...curves,
            ...(isUntrusted ? [{ label: 'Untrusted tail', color: color('subtle'), sign: 'cross' }] : []),
          ],
          columns: columnsOf(across, branch),
          rows: () => curves.flatMap((curve) => curve.rows),
          above: h(
            'div.toolbar',
            null,
            stateSelect('across', 'Parameter', asOptions(names)),
            metrics.length > 1 && stateSelect('metric', 'Metric', asOptions(metrics)),
            stateSwitch('show', 'Percentile', [
              ['', 'p50'],
              ['p99', 'p99'],
            ]),
            stateSwitch('scale', 'Scale', [
              ['', 'Log'],
              ['linear', 'Linear'],
            ]),
          ),
        }),
      ],
    };
  },
};
