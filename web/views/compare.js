// Compares two runs, commits or branches.
import { ApiError, get, getBranches } from '../api.js';
import { intervalPicture } from '../charts/sparkline.js';
import { distinct } from '../collections.js';
import { branchParam, context } from '../context.js';
import { h, joined } from '../dom.js';
import {
  branchName,
  counted,
  formatCount,
  formatRange,
  formatRatio,
  formatTime,
  formatValue,
  shortCommit,
} from '../format.js';
import { pageUrl, param, setState, urlWith } from '../router.js';
import { actionButton, copy, form } from '../ui/actions.js';
import { asOptions, field, fold, input, select } from '../ui/controls.js';
import { icon } from '../ui/icons.js';
import { budgetLabel, commitLink, nameLink, ratioLabel, status, toneOf } from '../ui/labels.js';
import { banner, card, cardHead, differencesTable, nothingHere, padded, pageHead } from '../ui/layout.js';
import { table } from '../ui/table.js';
import { RUNS_A_PAGE } from './runs.js';

/** The worst come first.
 * @type {Record<string, [tone: string, sign: import('../ui/icons.js').IconName, word: string, headline: string]>} */
const VERDICTS = {
  regressed: ['bad', 'cross', 'Regressed', 'The head is worse than the base'],
  failed: ['bad', 'cross', 'Failed', 'A benchmark failed at the head'],
  over_budget: ['bad', 'cross', 'Over budget', 'The head misses a budget'],
  improved: ['good', 'check', 'Improved', 'The head is better than the base'],
  pass: ['calm', 'dash', 'Unchanged', 'No change beyond the usual noise'],
  inconclusive: ['warn', 'question', 'Inconclusive', 'Too close to call: measure again'],
  no_baseline: ['calm', 'question', 'No baseline', 'Nothing here can be compared'],
};

/** A key of VERDICTS. A failure or a missed budget counts as a regression, though the base may be no better.
 * @param {Api.Judged} result */
function outcomeOf({ verdict, error, budget, statistics }) {
  if (error) return 'failed';
  const isSlower = statistics.some((statistic) => statistic.verdict === 'regressed');
  return verdict === 'regressed' && budget?.verdict === 'missed' && !isSlower ? 'over_budget' : verdict;
}

const sides = () => ({ base: param('base'), head: param('head'), testbed: param('testbed') });

async function loadComparison() {
  /** A refusal is about what was typed, and belongs beside it. @param {unknown} error */
  const refusal = (error) => {
    if (error instanceof ApiError && [400, 404, 422].includes(error.status)) return error;
    throw error;
  };
  /** @type {[Api.Branch[], {runs: Api.Run[]}, Api.Report | ApiError | null]} */
  const [branches, { runs }, outcome] = await Promise.all([
    getBranches(),
    get('runs', { limit: RUNS_A_PAGE }),
    param('base') && param('head') ? get('compare', sides()).catch(refusal) : null,
  ]);
  return { branches, runs, outcome };
}

/** @param {Api.Branch[]} branches @param {Api.Run[]} runs */
function chooser(branches, runs) {
  const { base, head, testbed } = sides();
  const testbeds = distinct([...runs.map((run) => run.testbed), ...(testbed ? [testbed] : [])]);
  /** @param {string} name @param {string | null} value */
  const side = (name, value) =>
    input(name, { value, required: true, list: 'sides', placeholder: 'Branch, commit or run:ID' });
  const suggestions = h(
    'datalist',
    { id: 'sides' },
    branches.map(({ name }) => h('option', { value: `branch:${name}` }, branchName(name))),
    runs.map((run) =>
      h(
        'option',
        { value: `run:${run.id}` },
        joined([run.git?.commit && shortCommit(run.git.commit), branchName(run.branch), formatTime(run.time)]),
      ),
    ),
  );
  return h(
    'section.card.sides',
    null,
    padded(
      form(
        [
          field('Base', side('base', base ?? `branch:${context.project?.default_branch}`)),
          field('Head', side('head', head)),
          testbeds.length > 1 &&
            field('Testbed', select([['', 'Any'], ...asOptions(testbeds)], testbed, { name: 'testbed' })),
          suggestions,
        ],
        'Compare',
        (values) => setState({ ...values, 'changed-page': null }),
        base && head && h('a.button', { href: urlWith({ base: head, head: base }) }, icon('swap'), 'Swap'),
      ),
    ),
  );
}

/** @param {Api.Judged} result @param {Api.Comparison | undefined} comparison */
function comparisonCell({ unit }, comparison) {
  if (comparison?.value == null) return null;
  const { name, base, value, ratio, verdict } = comparison;
  const interval = formatRange(comparison.ratio_low, comparison.ratio_high, formatRatio);
  return h(
    'div.comparison',
    null,
    h('div', null, ratioLabel(ratio, verdict)),
    intervalPicture(comparison, toneOf(verdict)) || h('span.spark'),
    h(
      'div',
      null,
      base != null && h('span.subtle', null, `${formatValue(base, unit)} → `),
      formatValue(value, unit),
      h('small', null, joined([name, interval])),
    ),
  );
}

/** p99, unless p95 is what moved or all there is. @param {Api.Judged} result */
function tailCell(result) {
  const tails = result.few_rounds
    ? []
    : result.statistics.filter(({ name, value }) => name !== 'p50' && value != null).reverse();
  const tail = tails.find(({ verdict }) => verdict === result.verdict) ?? tails[0];
  return comparisonCell(result, tail);
}

/** A benchmark's history on the base's branch, with the head's laid over it.
 * @param {number} series @param {Api.Report} report */
const historyUrl = (series, { base, head }) =>
  pageUrl(`series/${series}`, {
    branch: branchParam(base.branch),
    with: head.branch !== base.branch && `branch:${head.branch}`,
  });

/** @param {Api.Report} report @returns {Column<Api.Judged>[]} */
const columnsOf = (report) => [
  {
    label: 'Benchmark',
    kind: 'wrap',
    cell: (result) => [
      nameLink(result, result.series ? historyUrl(result.series, report) : null),
      result.verdict !== 'pass' && h('small.clamped', null, result.error ?? result.reason),
    ],
  },
  {
    label: 'Median',
    kind: 'compared',
    cell: (result) =>
      comparisonCell(
        result,
        result.statistics.find(({ name }) => name === 'p50'),
      ),
  },
  { label: 'Tail', kind: 'compared', cell: tailCell },
  {
    label: 'Verdict',
    kind: 'trust',
    cell(result) {
      const outcome = outcomeOf(result);
      const [tone, sign, word] = VERDICTS[outcome];
      return [
        outcome !== 'over_budget' && status(tone, sign, word),
        result.budget && h('div', null, budgetLabel(result.budget)),
      ];
    },
  },
];

/** What a side turned out to be. @param {Api.Side} side */
const sideText = ({ branch, commit, time, runs }) => [
  commit && [commitLink(commit), ' on '],
  branchName(branch),
  ', ',
  h('a', { href: pageUrl(`runs/${runs[0]}`) }, formatTime(time)),
  runs.length > 1 && ` (${counted(runs.length, 'run')})`,
];

/** @param {Api.Report} report */
function reportSections(report) {
  const { results, differences } = report;
  const outcomes = results.map(outcomeOf);
  const cause = report.verdict === 'regressed' && Object.keys(VERDICTS).find((name) => outcomes.includes(name));
  const [tone, sign, , headline] = VERDICTS[cause || report.verdict];
  /** @param {Api.Judged} result */
  const isQuiet = ({ verdict, error, budget }) => verdict === 'pass' && !error && budget?.verdict !== 'missed';
  const [unchanged, changed] = [results.filter(isQuiet), results.filter((result) => !isQuiet(result))];
  const counts = Object.entries(VERDICTS).map(([name, [, , word]]) => {
    const count = outcomes.filter((outcome) => outcome === name).length;
    return count > 0 && `${formatCount(count)} ${word.toLowerCase()}`;
  });
  const copyMarkdown = async () => copy(await get('compare', { ...sides(), format: 'markdown' }));
  return [
    banner(
      tone,
      sign,
      headline,
      h(
        'p',
        null,
        joined([`${formatCount(report.judged)} of ${counted(report.total, 'benchmark')} judged`, ...counts]),
      ),
      h('p.subtle', null, 'Base ', sideText(report.base), ' · Head ', sideText(report.head)),
      report.notes.map((note) => h('p.subtle', null, note)),
    ),
    h(
      'section.card',
      { id: 'comparison' },
      cardHead(
        'Results',
        'Head against base, worst first. Each bar is the interval of its ratio.',
        actionButton([icon('copy'), 'Copy as Markdown'], copyMarkdown, 'small'),
      ),
      changed.length > 0 && table('changed', 'Changed results', columnsOf(report), changed),
      unchanged.length > 0 &&
        fold('unchanged', `${formatCount(unchanged.length)} unchanged`, () =>
          table('unchanged', 'Unchanged results', columnsOf(report), unchanged),
        ),
    ),
    card(
      'Differences of environment',
      !differences.length && 'None: both sides ran in the same surroundings.',
      differences.length > 0 && differencesTable('differences', differences, ['Base', 'Head']),
    ),
  ];
}

/** @type {View<Awaited<ReturnType<typeof loadComparison>>>} */
export const compareView = {
  load: loadComparison,
  render: ({ branches, runs, outcome }) => ({
    title: 'Compare',
    content: [
      pageHead('Compare', ['Any two runs, commits or branches']),
      chooser(branches, runs),
      outcome instanceof ApiError
        ? banner('warn', 'question', 'These two cannot be compared', h('p.reason', null, outcome.message))
        : outcome
          ? reportSections(outcome)
          : nothingHere('Choose a base and a head. Each field suggests branches and recent runs.'),
    ],
  }),
};
