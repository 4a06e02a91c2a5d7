// How a benchmark scales: its latest results against one of its parameters.
import { get } from '../api.js';
import { figure } from '../charts/figure.js';
import { trustShape } from '../charts/history.js';
import { mark } from '../charts/paint.js';
import { axisTitle, axisWith, lineChart, loadCharts, valueAxis, withMargin } from '../charts/setup.js';
import { extent } from '../collections.js';
import { seriesUrl } from '../context.js';
import { h } from '../dom.js';
import { branchName, counted, formatValue, paramTexts, shortened } from '../format.js';
import { pageUrl, param } from '../router.js';
import { color, lineColor, lineDash } from '../theme.js';
import { asOptions, stateSelect, stateSwitch } from '../ui/controls.js';
import { age, chip, isFewRounds, nameLink, tailFigure, trustLabel } from '../ui/labels.js';
import { card, nothingHere, notice, pageHead } from '../ui/layout.js';

/** @typedef {{label: string, color: string, dash: number[], points: Api.CurvePoint[]}} Curve */
/** @typedef {Api.Scaling & {statistic: 'p50' | 'p99', logarithmic: boolean}} Choice */

/** @type {[sign: string, label: string, color: string][]} */
const MARKS = [
  ['cross', 'Untrusted tail', 'subtle'],
  ['diamond', 'Tail in doubt', 'subtle'],
  ['ring', 'Old: the others have been measured since', 'subtle'],
  ['block', 'Failed', 'bad'],
];

/** @param {Api.CurvePoint} point @param {'p50' | 'p99'} statistic */
const heightOf = (point, statistic) => (statistic === 'p99' && isFewRounds(point) ? null : point[statistic]);

/** Null for a point with nothing to show. @param {Api.CurvePoint} point @param {'p50' | 'p99'} statistic */
function shapeOf(point, statistic) {
  if (point.failed) return 'block';
  if (heightOf(point, statistic) == null) return null;
  return point.old ? 'ring' : (trustShape(point, statistic) ?? 'dot');
}

/** Where each of the parameter's values goes: sizes by their size, words evenly. @param {Choice} choice */
function placesOf({ stops, logarithmic }) {
  const place = logarithmic && stops.every(({ size }) => (size ?? 0) > 0) ? Math.log : Number;
  return stops.map(({ size }, at) => (size == null ? at : place(size)));
}

/** @param {HTMLCanvasElement} canvas @param {Curve[]} curves @param {Choice} choice */
function drawScaling(canvas, curves, choice) {
  const { across, statistic, unit, logarithmic, stops } = choice;
  const places = placesOf(choice);
  const [first, last] = [places[0], places[places.length - 1]];
  const margin = (last - first) * 0.04 || 1;
  /** @param {import('../charts/setup.js').Scale} axis */
  const ticksOf = ({ chart }) => {
    let free = -Infinity;
    return stops
      .map(({ text }, at) => ({ value: places[at], text: shortened(text, 16) }))
      .filter(({ value, text }) => {
        const reach = ((text.length * 4 + 8) / (chart.width - 90)) * (last - first);
        if (value - reach < free) return false;
        free = value + reach;
        return true;
      });
  };
  /** @param {Api.CurvePoint} point */
  const dotOf = (point) => ({ x: places[point.stop], y: heightOf(point, statistic), point });
  // Old results stand beside the line, which is of the latest only.
  const datasets = curves.flatMap(({ label, color: ink, dash, points }) => {
    const look = { borderColor: ink, backgroundColor: ink, borderDash: dash };
    return [
      { ...look, label, data: points.filter(({ old }) => !old).map(dotOf) },
      { ...look, label: `${label}, old`, showLine: false, data: points.filter(({ old }) => old).map(dotOf) },
    ].filter(({ data }) => data.length);
  });
  /** @param {import('../charts/setup.js').Chart} chart */
  const paintDots = ({ ctx, scales, chartArea }) =>
    datasets.forEach(({ data, borderColor }) =>
      data.forEach(({ x, y, point }) => {
        const shape = shapeOf(point, statistic);
        const height = y == null ? chartArea.bottom - 4 : scales.y.getPixelForValue(y);
        if (shape) mark(ctx, shape, scales.x.getPixelForValue(x), height, 3.5, y == null ? color('bad') : borderColor);
      }),
    );
  const span = extent(datasets.flatMap(({ data }) => data.map(({ y }) => y)));
  return lineChart(canvas, datasets, {
    scales: {
      x: axisWith(ticksOf, { min: first - margin, max: last + margin, ...axisTitle(across) }),
      y: valueAxis(unit, logarithmic, withMargin(span, logarithmic)),
    },
    tooltip: {
      callbacks: {
        title: (/** @type {any[]} */ [{ raw }]) => `${across}=${stops[raw.point.stop].text}`,
        label: (/** @type {any} */ { dataset, raw }) => `${shortened(dataset.label, 44)}  ${formatValue(raw.y, unit)}`,
      },
    },
    plugins: [{ id: 'dots', afterDatasetsDraw: paintDots }],
  });
}

/** @param {Api.Scaling} scaling @returns {Column<Api.CurvePoint>[]} */
const columnsOf = ({ across, branch, stops }) => [
  {
    label: 'Benchmark',
    kind: 'wrap',
    cell: (row) => nameLink(row, seriesUrl(row.series, branch)),
    key: 'benchmark',
    value: (row) => row.benchmark,
  },
  { key: 'params', value: (row) => paramTexts(row.params).join(' ') },
  { key: across, value: (row) => stops[row.stop].text },
  { key: 'branch', value: () => branch },
  { label: 'Testbed', cell: (row) => row.testbed, key: 'testbed', value: (row) => row.testbed },
  { label: 'Measured', cell: (row) => [age(row.time), row.old && chip('old')], key: 'time', value: (row) => row.time },
  { key: 'old', value: (row) => row.old },
  { label: 'p50', kind: 'number', cell: (row) => formatValue(row.p50, row.unit), key: 'p50', value: (row) => row.p50 },
  {
    label: 'p99',
    kind: 'number',
    cell: (row) => tailFigure(row, row.p99, row.unit),
    key: 'p99',
    value: (row) => row.p99,
  },
  { key: 'metric', value: (row) => row.metric },
  { key: 'unit', value: (row) => row.unit },
  { label: 'Tail', cell: trustLabel, key: 'tail_is_trustworthy', value: (row) => row.tail_is_trustworthy },
  { key: 'failed', value: (row) => row.failed },
];

/** @param {Api.Scaling} scaling */
const toolbar = ({ parameters, metrics, units }) =>
  h(
    'div.toolbar',
    null,
    stateSelect('across', 'Parameter', asOptions(parameters)),
    metrics.length > 1 && stateSelect('metric', 'Metric', asOptions(metrics), { unit: null, across: null }),
    units.length > 1 && stateSelect('unit', 'Unit', asOptions(units), { across: null }),
    stateSwitch('show', 'Percentile', [
      ['', 'p50'],
      ['p99', 'p99'],
    ]),
    stateSwitch('scale', 'Scale', [
      ['', 'Log'],
      ['linear', 'Linear'],
    ]),
  );

/** @param {Api.Scaling} scaling */
function scalingFigure(scaling) {
  const { family, branch, metric, across, left_out: leftOut } = scaling;
  const statistic = param('show') === 'p99' ? 'p99' : 'p50';
  const title = `${statistic} by ${across}`;
  const points = scaling.curves.flatMap((curve) => curve.points);
  const { low } = extent(points.map((point) => heightOf(point, statistic)));
  if (low === Infinity) {
    const reason = points.every(({ failed }) => failed)
      ? 'Every variant failed.'
      : `These results have no ${statistic}: they came with no samples, or with too few.`;
    return card(title, null, toolbar(scaling), nothingHere(reason));
  }
  const curves = scaling.curves.map((curve, at) => ({
    ...curve,
    label: curve.label || statistic,
    color: lineColor(at),
    dash: lineDash(at),
  }));
  const shapes = points.map((point) => shapeOf(point, statistic));
  const lacking = shapes.filter((shape) => !shape).length;
  const otherUnits = scaling.units.filter((unit) => unit !== scaling.unit);
  const logarithmic = param('scale') !== 'linear' && low > 0;
  return figure({
    id: 'scaling',
    title,
    subject: `${family}${metric === 'time' ? '' : ` ${metric}`} on ${branchName(branch)}`,
    note: lacking + leftOut + otherUnits.length > 0 && [
      lacking > 0 && `Not drawn: ${counted(lacking, 'variant')} with no ${statistic}. `,
      leftOut > 0 && `Left out: ${counted(leftOut, 'variant')} with no ${across}. `,
      otherUnits.length > 0 && `Variants in ${otherUnits.join(', ')} have a chart of their own: choose the unit.`,
    ],
    draw: (canvas) => drawScaling(canvas, curves, { ...scaling, statistic, logarithmic }),
    legend: [
      ...curves,
      ...MARKS.filter(([sign]) => shapes.includes(sign)).map(([sign, label, ink]) => ({
        sign,
        label,
        color: color(ink),
      })),
    ],
    columns: columnsOf(scaling),
    rows: () => points,
    above: toolbar(scaling),
  });
}

/** @type {View<Api.Scaling>} */
export const scalingView = {
  async load() {
    const query = Object.fromEntries(
      ['branch', 'family', 'metric', 'unit', 'across'].map((name) => [name, param(name)]),
    );
    return (await Promise.all([get('scaling', query), loadCharts()]))[0];
  },
  render(scaling) {
    const { family, branch, curves } = scaling;
    if (!curves.length) {
      return notice(
        'Nothing to plot',
        h('p', null, `No benchmark of that name has parameters on ${branchName(branch)}.`),
        h('div.buttons', null, h('a.button.primary', { href: pageUrl('') }, 'See all benchmarks')),
      );
    }
    return {
      title: family,
      content: [pageHead(family, [`Latest results on ${branchName(branch)}`]), scalingFigure(scaling)],
    };
  },
};
