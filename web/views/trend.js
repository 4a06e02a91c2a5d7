// "How is the project doing?": an index since a release or a date, the largest moves, and small charts.
import { ApiError, get, getBranches } from '../api.js';
import { figure } from '../charts/figure.js';
import { loadCharts } from '../charts/setup.js';
import { drawIndex, pathPicture } from '../charts/trend.js';
import { seriesUrl } from '../context.js';
import { h } from '../dom.js';
import { branchName, counted, formatCount, formatRatio, formatTime, formatValue, metricName } from '../format.js';
import { param, setState, urlWith } from '../router.js';
import { color } from '../theme.js';
import { asOptions, branchSelect, labelled, select, stateSelect, stateSwitch } from '../ui/controls.js';
import { commitLink, nameLink, ratioLabel, toneOf } from '../ui/labels.js';
import { banner, card, cardHead, nothingHere, pageHead, tile } from '../ui/layout.js';

const CHARTS_A_PAGE = 24;
const FIRST_PAGE = { cursor: null };
const BEGINNING = '*';

async function loadTrend() {
  const state = ['branch', 'since', 'metric', 'testbed', 'statistic', 'cursor'].map((name) => [name, param(name)]);
  const query = { ...Object.fromEntries(state), search: param('q'), limit: CHARTS_A_PAGE };
  /** A start that the branch lacks is told beside the controls. @param {unknown} error */
  const refusal = async (error) => {
    if (!(error instanceof ApiError) || !error.message.startsWith('since:')) throw error;
    return { ...(await get('trend', { ...query, since: BEGINNING })), isStandIn: true };
  };
  /** @type {[Api.Trend & {isStandIn?: boolean}, Api.Branch[], unknown]} */
  const [trend, branches] = await Promise.all([get('trend', query).catch(refusal), getBranches(), loadCharts()]);
  return { trend, branches };
}

/** @param {Api.Trend} trend */
function controls({ releases, release, metric, metrics, testbeds }) {
  const since = param('since') ?? release ?? BEGINNING;
  const date = /^\d{4}-\d\d-\d\d$/.test(since) && !release ? since : null;
  const starts = asOptions([
    ...(release || since === BEGINNING ? [] : [since]),
    ...releases.map(({ name }) => name).reverse(),
  ]);
  /** @param {string} name @returns {(event: {target: HTMLInputElement}) => unknown} */
  const setter = (name) => (event) => setState({ ...FIRST_PAGE, [name]: event.target.value });
  /** A year that is being typed is a date too. @param {{target: HTMLInputElement}} event */
  const onDate = (event) => event.target.value >= '1970' && setter('since')(event);
  return h(
    'div.toolbar.bare',
    null,
    h('input.search', {
      id: 'trend-search',
      type: 'search',
      value: param('q'),
      onchange: setter('q'),
      autocomplete: 'off',
      placeholder: 'Only benchmarks that match',
      'aria-label': 'Only benchmarks that match',
    }),
    labelled(
      'Since',
      select([...starts, [BEGINNING, 'The first run']], since, { id: 'since', onchange: setter('since') }),
    ),
    h('input', { id: 'since-date', type: 'date', value: date, 'aria-label': 'Since a date', onchange: onDate }),
    metrics.length > 1 &&
      labelled(
        'Metric',
        select(
          metrics.map((each) => [each, metricName(each)]),
          metric,
          { id: 'metric', onchange: setter('metric') },
        ),
      ),
    testbeds.length > 1 && stateSelect('testbed', 'Testbed', [['', 'Any'], ...asOptions(testbeds)], FIRST_PAGE),
    stateSwitch('statistic', 'Percentile', [['', 'p50'], ...asOptions(['p95', 'p99'])]),
  );
}

/** @param {Api.Trend} trend */
function indexFigure(trend) {
  const rows = trend.places.map((place, at) => ({ ...place, index: trend.index[at] }));
  return figure({
    id: 'index',
    title: 'Index',
    note:
      `The geometric mean of each benchmark's ${trend.statistic} over its own at the start. ` +
      'Above zero is worse, for rates too.',
    subject: `${metricName(trend.metric)} ${trend.statistic} on ${branchName(trend.branch)}`,
    draw: (canvas) => drawIndex(canvas, trend),
    legend: [{ label: counted(trend.count, 'benchmark'), color: color('accent'), dash: [] }],
    columns: [
      { label: 'Time', key: 'time', value: ({ time }) => time, cell: ({ time }) => formatTime(time) },
      { label: 'Commit', key: 'commit', value: ({ commit }) => commit, cell: ({ commit }) => commitLink(commit) },
      {
        label: 'Index',
        kind: 'number',
        key: 'index',
        value: ({ index }) => index,
        cell: ({ index }) => formatRatio(index),
      },
    ],
    rows: () => rows,
  });
}

/** @param {Api.Trend} trend @param {Api.BenchmarkTrend} row */
const rowName = ({ branch, testbeds }, row) => [
  nameLink(row, seriesUrl(row.series, branch)),
  testbeds.length > 1 && [' ', h('span.subtle.small', null, row.testbed)],
];

/** @param {string} title @param {Api.Trend} trend @param {Api.BenchmarkTrend[]} rows */
const extremes = (title, trend, rows) =>
  card(
    title,
    null,
    rows.length
      ? h(
          'ul.found',
          null,
          rows.map((row) => h('li', null, h('div', null, rowName(trend, row)), ratioLabel(row.ratio, row.direction))),
        )
      : nothingHere('None beyond noise.'),
  );

/** @param {Api.Trend} trend */
function grid(trend) {
  const first = Number(param('cursor')) || 0;
  return h(
    'section.card',
    { id: 'grid' },
    cardHead('Each benchmark', 'Worst first. The dotted line is where it started, and each has its own scale.'),
    h(
      'ul.charts',
      null,
      trend.rows.map((row) =>
        h(
          'li',
          null,
          h('div', null, rowName(trend, row)),
          pathPicture(row.path, toneOf(row.direction)),
          h('p', null, ratioLabel(row.ratio, row.direction), h('span.subtle', null, formatValue(row.value, row.unit))),
        ),
      ),
    ),
    (trend.next || first > 0) &&
      h(
        'div.pager',
        null,
        h(
          'span',
          null,
          `${formatCount(first + 1)}–${formatCount(first + trend.rows.length)} of ${formatCount(trend.count)}`,
        ),
        first > 0 &&
          h('a.button.small', { href: urlWith({ cursor: Math.max(0, first - CHARTS_A_PAGE) || null }) }, 'Previous'),
        trend.next && h('a.button.small', { href: urlWith({ cursor: trend.next }) }, 'Next'),
      ),
  );
}

/** @param {Api.Trend} trend */
function sections(trend) {
  const { count, regressed, improved, left_out: leftOut, statistic } = trend;
  const tail = statistic === 'p50' ? '' : ` with a trusted ${statistic}`;
  if (!count) {
    const why = leftOut
      ? `No benchmark has two results${tail} in this period.`
      : 'No benchmark matches on this branch.';
    return h('section.card', null, nothingHere(why));
  }
  const ratio = trend.index.at(-1) ?? 1;
  return [
    h(
      'dl.tiles',
      null,
      tile('Index', formatRatio(ratio), `${metricName(trend.metric)}; above zero is worse`),
      tile('Worse', formatCount(regressed), 'beyond noise'),
      tile('Better', formatCount(improved), 'beyond noise'),
      tile(
        'No clear change',
        formatCount(count - regressed - improved),
        leftOut > 0 && `${formatCount(leftOut)} more lack two results${tail}`,
      ),
    ),
    indexFigure(trend),
    h('div.pair', null, extremes('Largest losses', trend, trend.losses), extremes('Largest gains', trend, trend.gains)),
    grid(trend),
  ];
}

/** @type {View<Awaited<ReturnType<typeof loadTrend>>>} */
export const trendView = {
  load: loadTrend,
  render({ trend, branches }) {
    const [start] = trend.places;
    return {
      title: 'Trend',
      content: [
        pageHead(
          'How is it doing?',
          start ? [`Since ${trend.release ?? formatTime(start.time)}`, commitLink(start.commit)] : [],
          branchSelect(branches, trend.branch, { ...FIRST_PAGE, since: null }),
        ),
        controls(trend),
        trend.isStandIn &&
          banner(
            'warn',
            'question',
            `This branch has no release or commit ${param('since')}`,
            h('p', null, 'All of its history is shown.'),
          ),
        sections(trend),
      ],
    };
  },
};
