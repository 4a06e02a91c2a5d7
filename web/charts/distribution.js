// One result's samples, three ways: a histogram and a tail curve over the baseline's, and in the order taken.
import { extent } from '../collections.js';
import { counted, formatCount, formatShare, formatValue } from '../format.js';
import { color, faded } from '../theme.js';
import { figure } from './figure.js';
import { caption, upright } from './paint.js';
import { axisTitle, axisWith, evenTicks, lineChart, valueAxis, withMargin } from './setup.js';

/** @typedef {import('./setup.js').TooltipItem} TooltipItem */
/** @typedef {import('./setup.js').Scale} Scale */
/** @typedef {{shape: Api.Shape, label: string, color: string, dash: number[]}} Side */
/** @typedef {{distribution: Api.Distribution, sides: Side[], result: Api.Result, subject: string}} Samples */

/** Figures that span more than this are drawn on a log scale. */
const LOG_ABOVE_RATIO = 8;

/** @type {Record<Api.Cause, [label: string, color: string]>} */
const CAUSES = {
  cpu: ['Running', 'line-1'],
  gc: ['Collecting garbage', 'line-2'],
  blocked: ['Waiting', 'line-3'],
  preempted: ['Other processes', 'line-6'],
};

/** @param {string} unit @param {number[]} values */
function fittedAxis(unit, values) {
  const span = extent(values);
  const logarithmic = span.low > 0 && span.high / span.low > LOG_ABOVE_RATIO;
  return valueAxis(unit, logarithmic, withMargin(span, logarithmic));
}

/** @param {Side} side */
const lineOf = (side) => ({
  label: side.label,
  borderColor: side.color,
  backgroundColor: side.color,
  borderDash: side.dash,
});

/** @param {import('./setup.js').Chart} chart @param {Api.Result} result @param {Api.Statistic[]} names */
function paintPercentiles(chart, result, names) {
  let free = 0;
  for (const name of names) {
    const x = chart.scales.x.getPixelForValue(result[name] ?? 0);
    upright(chart, x, color(name), [4, 3]);
    if (x >= free) free = x + 4 + caption(chart.ctx, name, x, chart.chartArea.top - 2, color('subtle'), 'center');
  }
}

/** @param {Samples} samples @param {Api.Statistic[]} marked */
export function histogramFigure({ distribution: { edges, logarithmic }, sides, result, subject }, marked) {
  const { unit } = result;
  const top = edges[edges.length - 1];
  const bins = edges.slice(1).map((to, at) => ({ from: edges[at], to, at }));
  const { above } = sides[0].shape;
  /** @param {Scale} axis */
  const shareTicks = ({ max }) =>
    evenTicks(0, max, 5).map((value) => ({ value, text: `${Number((value * 100).toFixed(1))}%` }));
  /** @param {Side} side @param {number} index */
  const dataset = (side, index) => ({
    ...lineOf(side),
    stepped: 'middle',
    fill: 'origin',
    borderWidth: 1.25,
    pointHoverRadius: 0,
    backgroundColor: faded(side.color, index ? 0.14 : 0.4),
    data: [-1, ...bins.map(({ at }) => at), bins.length].map((at) => {
      const inside = bins[Math.max(0, Math.min(at, bins.length - 1))];
      const width = (inside.to - inside.from) * (at - inside.at);
      return { x: (inside.from + inside.to) / 2 + width, y: side.shape.shares[at] ?? 0, bin: inside };
    }),
  });
  /** @param {HTMLCanvasElement} canvas */
  const draw = (canvas) =>
    lineChart(canvas, sides.map(dataset), {
      scales: {
        x: {
          ...valueAxis(unit, logarithmic, { min: edges[0] - (edges[1] - edges[0]) / 2, max: top }),
          grid: { drawOnChartArea: false },
        },
        y: axisWith(shareTicks, { min: 0, max: extent(sides.flatMap(({ shape }) => shape.shares)).high * 1.08 }),
      },
      tooltip: {
        callbacks: {
          title: (/** @type {any[]} */ [{ raw }]) =>
            `${formatValue(raw.bin.from, unit)} to ${formatValue(raw.bin.to, unit)}`,
          label: (/** @type {TooltipItem} */ item) => `${item.dataset.label}  ${formatShare(item.parsed.y)}`,
        },
      },
      plugins: [{ id: 'percentiles', afterDatasetsDraw: (chart) => paintPercentiles(chart, result, marked) }],
      options: { layout: { padding: { top: 16 } } },
    });
  return figure({
    id: 'histogram',
    title: 'Histogram',
    subject,
    draw,
    legend: sides,
    rows: () => bins,
    note: above
      ? `${counted(above, 'sample')} beyond ${formatValue(top, unit)}: see the tail curve.`
      : 'The share of samples at each level.',
    columns: [
      { label: 'From', cell: ({ from }) => formatValue(from, unit), key: 'from', value: ({ from }) => from },
      { label: 'To', cell: ({ to }) => formatValue(to, unit), key: 'to', value: ({ to }) => to },
      { key: 'unit', value: () => unit },
      ...sides.map(
        ({ label, shape }, index) =>
          /** @type {Column<{at: number}>} */ ({
            label,
            kind: 'number',
            cell: ({ at }) => formatShare(shape.shares[at]),
            key: index ? 'baseline_share' : 'share',
            value: ({ at }) => shape.shares[at],
          }),
      ),
    ],
  });
}

/** The tail curve's axis gives each further nine the same room. @param {number} percentile */
const ninesOf = (percentile) => -Math.log10(1 - percentile / 100);

/** @param {number} percentile */
const percentileName = (percentile) => ({ 0: 'min', 100: 'max' })[percentile] ?? `p${Number(percentile.toFixed(5))}`;

/** The maximum is no percentile, so it stands this share of the axis beyond the last one. */
const MAXIMUM_GAP = 0.15;

/** @param {Omit<Samples, 'distribution'>} samples */
export function tailFigure({ sides, result: { unit, percentiles }, subject }) {
  const rows = sides.flatMap(({ label, shape }) =>
    shape.tail.map(([percentile, value]) => ({ label, percentile, value })),
  );
  const reach = extent(rows.map(({ percentile }) => (percentile < 100 ? ninesOf(percentile) : 0))).high || 1;
  const hasMaximum = rows.some(({ percentile }) => percentile === 100);
  /** @param {number} percentile */
  const placeOf = (percentile) => (percentile < 100 ? ninesOf(percentile) : reach * (1 + MAXIMUM_GAP));
  const ticks = () =>
    [0, ...(reach < 4 ? [50] : []), 90, 99, 99.9, 99.99, 99.999, 99.9999]
      .filter((percentile) => ninesOf(percentile) <= reach)
      .concat(hasMaximum ? [100] : [])
      .map((percentile) => ({ value: placeOf(percentile), text: percentileName(percentile) }));
  /** @param {Side} side */
  const dataset = (side) => ({
    ...lineOf(side),
    ...(percentiles && { pointRadius: 4, clip: false, borderDash: [2, 4] }),
    segment: { borderDash: (/** @type {any} */ { p1 }) => (p1.parsed.x > reach ? [2, 4] : undefined) },
    data: side.shape.tail.map(([percentile, y]) => ({ x: placeOf(percentile), y, percentile })),
  });
  /** @param {HTMLCanvasElement} canvas */
  const draw = (canvas) =>
    lineChart(canvas, sides.map(dataset), {
      scales: {
        x: axisWith(ticks, { min: 0, max: hasMaximum ? placeOf(100) : reach }),
        y: fittedAxis(
          unit,
          rows.map(({ value }) => value),
        ),
      },
      tooltip: {
        callbacks: {
          title: (/** @type {any[]} */ [{ raw }]) => percentileName(raw.percentile),
          label: (/** @type {TooltipItem} */ item) => `${item.dataset.label}  ${formatValue(item.parsed.y, unit)}`,
        },
      },
    });
  return figure({
    id: 'tail',
    title: percentiles ? 'Percentiles, as given' : 'Tail curve',
    note: percentiles ? 'Nothing is known between the points.' : 'Each percentile, as far out as the samples reach.',
    subject,
    draw,
    legend: sides,
    rows: () => rows,
    columns: [
      { label: 'Of', cell: ({ label }) => label, key: 'of', value: ({ label }) => label },
      {
        label: 'Percentile',
        kind: 'number',
        cell: ({ percentile }) => percentileName(percentile),
        key: 'percentile',
        value: ({ percentile }) => percentile,
      },
      {
        label: 'Value',
        kind: 'number',
        cell: ({ value }) => formatValue(value, unit),
        key: 'value',
        value: ({ value }) => value,
      },
      { key: 'unit', value: () => unit },
    ],
  });
}

/** The tail curve of a result that has only some percentiles. Its maximum has no place on that axis.
 * @param {Api.Result} result @param {string} subject */
export function givenFigure(result, subject) {
  const tail = Object.entries(result.percentiles ?? {})
    .map(([percentile, value]) => /** @type {[number, number]} */ ([Number(percentile), value]))
    .filter(([percentile]) => percentile < 100)
    .sort(([one], [other]) => one - other);
  const shape = { result: result.result, n: result.n, shares: [], above: 0, tail };
  const sides = [{ shape, label: 'This result', color: color('p50'), dash: [] }];
  return tail.length > 0 && tailFigure({ sides, result, subject });
}

/** @param {Samples} samples */
export function orderFigure({ distribution: { order, causes }, result, subject }) {
  const { unit, n } = result;
  const ink = faded(color('p50'), 0.7);
  const radius = order.length > 300 ? 1.75 : 2.75;
  const causeAt = new Map(causes.map((cause, place) => [order[place][0], cause]));
  /** @param {number} at */
  const causeName = (at) => {
    const cause = causeAt.get(at);
    return cause ? CAUSES[cause][0] : '';
  };
  /** @param {Scale} axis */
  const ticks = ({ chart }) =>
    evenTicks(0, n, Math.min(n, chart.width / 100))
      .filter((value) => value >= 1)
      .map((value) => ({ value, text: formatCount(value) }));
  const dataset = {
    data: order.map(([at, y]) => ({ x: at + 1, y })),
    showLine: false,
    pointRadius: order.map((_, place) => (causes[place] ? radius + 1.25 : radius)),
    backgroundColor: order.map((_, place) => {
      const cause = causes[place];
      return cause ? color(CAUSES[cause][1]) : ink;
    }),
    borderColor: 'transparent',
  };
  /** @param {HTMLCanvasElement} canvas */
  const draw = (canvas) =>
    lineChart(canvas, [dataset], {
      scales: {
        x: axisWith(ticks, { min: 0, max: n + 1, grid: { drawOnChartArea: false }, ...axisTitle('Sample') }),
        y: fittedAxis(
          unit,
          order.map(([, value]) => value),
        ),
      },
      tooltip: {
        displayColors: false,
        callbacks: {
          title: (/** @type {TooltipItem[]} */ [item]) => `Sample ${formatCount(item.parsed.x)}`,
          label: (/** @type {TooltipItem} */ item) =>
            [formatValue(item.parsed.y, unit), causeName(item.parsed.x - 1)].filter(Boolean),
        },
      },
      options: { interaction: { mode: 'nearest', intersect: false } },
    });
  return figure({
    id: 'order',
    title: 'Samples in the order taken',
    subject,
    draw,
    legend: Object.entries(CAUSES)
      .filter(([cause]) => causes.some((found) => found === cause))
      .map(([, [label, name]]) => ({ label, color: color(name), sign: 'dot' })),
    rows: () => order,
    note:
      order.length < n
        ? `The lowest and highest of each stretch of ${counted(n, 'sample')}. The download has all.`
        : 'A slope is unfinished warm-up or drift; a cluster of slow calls is often something else on the machine.',
    columns: [
      { label: 'Sample', cell: ([at]) => formatCount(at + 1), key: 'sample', value: ([at]) => at + 1 },
      {
        label: 'Value',
        kind: 'number',
        cell: ([, value]) => formatValue(value, unit),
        key: 'value',
        value: ([, value]) => value,
      },
      { key: 'unit', value: () => unit },
      { label: 'Cause', cell: ([at]) => causeName(at), key: 'cause', value: ([at]) => causeAt.get(at) },
    ],
  });
}
