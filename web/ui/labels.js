// Names, links and verdicts, shown the same way on every page.
import { context } from '../context.js';
import { h } from '../dom.js';
import {
  NOTHING,
  counted,
  formatAge,
  formatCount,
  formatRatio,
  formatTime,
  formatValue,
  paramTexts,
  shortCommit,
} from '../format.js';
import { commitUrl, repositoryUrl, subjectOf } from './commits.js';
import { icon } from './icons.js';

/** @typedef {import('./icons.js').IconName} IconName */

export const NO_ALERTS = 'Runs on the local testbed, imported runs and muted benchmarks raise no alerts.';

const LONG_NAME = 24;
const TONES = new Map([
  ['regressed', 'bad'],
  ['improved', 'good'],
  ['inconclusive', 'warn'],
]);

/** @param {string | null | undefined} url */
const isWebAddress = (url) => /^https?:\/\//i.test(url ?? '');

/** A link to another site, or plain text unless the address is http or https.
 * @param {string | null | undefined} url @param {Child} label */
export const outsideLink = (url, label) =>
  isWebAddress(url)
    ? h('a', { href: url, target: '_blank', rel: 'noopener noreferrer' }, label)
    : h('span', null, label);

/** A commit's hash and subject, which lead to its page, and an arrow that leads to it in the repository.
 * @param {string | null | undefined} commit */
export function commitLink(commit) {
  if (!commit) return null;
  const away = repositoryUrl('commit', commit);
  const title = 'Open in the repository';
  return [
    h('a.commit', { href: commitUrl(commit) }, h('code', { title: commit }, shortCommit(commit)), subjectOf(commit)),
    isWebAddress(away) &&
      h(
        'a.away',
        { href: away, target: '_blank', rel: 'noopener noreferrer', title, 'aria-label': title },
        icon('away'),
      ),
  ];
}

/** @param {Api.Run} run */
export const jobLink = (run) => (isWebAddress(run.job_url) ? outsideLink(run.job_url, 'CI job') : null);

/** @param {string} time */
export const age = (time) => h('time', { datetime: time, title: formatTime(time) }, formatAge(time));

/** @param {Child} text */
export const chip = (text) => [' ', h('span.chip', null, text)];

/** @param {Api.Named} named */
export const chipsOf = ({ params, metric }) => [paramTexts(params).map(chip), metric !== 'time' && chip(metric)];

/** A long name that wraps after its punctuation and not in the middle of a word. @param {string} name */
export const breakable = (name) =>
  name.length < LONG_NAME
    ? name
    : name.split(/(?<=[/:_.,])(?=\w)|(?=[[(])/).map((part, at) => [at > 0 && h('wbr'), part]);

/** @param {Api.Named} named @param {string | null} href */
export const nameLink = (named, href) =>
  h(href ? 'a.name' : 'span.name', { href }, h('span', null, breakable(named.benchmark)), chipsOf(named));

/** @param {string} tone good, bad, warn or calm @param {IconName} sign @param {string} text @param {string} [title] */
export const status = (tone, sign, text, title) => h(`span.status.${tone}`, { title }, icon(sign), text);

/** @param {string | null | undefined} verdict */
export const toneOf = (verdict) => TONES.get(verdict ?? '') ?? 'calm';

/** A ratio, and for a real change an arrow and whether it is for the worse.
 * @param {Api.Figure} ratio @param {string | null} verdict */
export function ratioLabel(ratio, verdict) {
  const tone = toneOf(verdict);
  if (ratio == null || tone === 'calm') return h('span.subtle', null, formatRatio(ratio));
  return h(
    `span.ratio.${tone}`,
    { title: verdict },
    icon(ratio > 1 ? 'up' : 'down'),
    formatRatio(ratio),
    h('span.unseen', null, ` ${verdict}`),
  );
}

/** The doubts that are alarms and not quiet notes. @param {Api.Tail} tail */
export const loudDoubts = (tail) =>
  context.doubts.doubts.filter(({ quiet, name }) => tail.trust !== 'none' && !quiet && tail.doubts.includes(name));

/** @type {Record<Api.Trust, [tone: string, sign: IconName, text: string]>} */
export const TRUST_LOOKS = {
  failed: ['bad', 'cross', 'Failed'],
  untrusted: ['warn', 'cross', 'Untrusted'],
  doubtful: ['warn', 'diamond', 'In doubt'],
  unbounded: ['calm', 'question', 'No upper bound'],
  trusted: ['calm', 'check', 'Trusted'],
  none: ['calm', 'dash', 'No tail'],
};

/** @param {Api.Tail} tail */
export function trustLabel(tail) {
  const [tone, sign, text] = TRUST_LOOKS[tail.trust];
  return status(
    tone,
    sign,
    text,
    loudDoubts(tail)
      .map(({ meaning }) => meaning)
      .join('\n') || undefined,
  );
}

/** Whether there are too few samples to print a p95 or p99 at all. @param {Api.Tail} tail */
export const isFewRounds = ({ n }) => n > 0 && n < context.doubts.few_rounds_below;

/** @param {Api.Tail} tail @param {Api.Figure} value its p95 or p99 @param {string} unit */
export const tailFigure = (tail, value, unit) =>
  h(tail.tail_is_trustworthy ? 'span' : 'span.subtle', null, isFewRounds(tail) ? NOTHING : formatValue(value, unit));

/** @param {Api.BudgetOutcome} budget @param {string} unit */
export const budgetName = (budget, unit) => (unit === '%' ? 'Budget' : `p${budget.percentile} budget`);

/** @param {Api.BudgetOutcome} budget @param {string} unit */
export const budgetText = (budget, unit) =>
  budget.reason ??
  `p${budget.percentile} is ${formatValue(budget.value, unit)}, the limit ${formatValue(budget.deadline, unit)}`;

/** What went wrong in a run, if anything. @param {Api.Troubles} troubles */
export const troubleTexts = ({ failed, missed_budgets: missed }) => [
  ...(failed ? [`${formatCount(failed)} failed`] : []),
  ...(missed ? [counted(missed, 'missed budget')] : []),
];

/** @param {Pick<Api.BudgetOutcome, 'verdict'>} budget */
export function budgetLabel({ verdict }) {
  if (verdict === 'met') return status('good', 'check', 'Budget met');
  return verdict === 'missed' ? status('bad', 'cross', 'Budget missed') : status('warn', 'question', 'Budget unproven');
}
