// Entries of the activity log, in words.
import { get } from '../api.js';
import { seriesUrl } from '../context.js';
import { fill, h, joined } from '../dom.js';
import { formatTime, formatValue, plainText } from '../format.js';
import { pageUrl } from '../router.js';
import { messageOf } from './actions.js';
import { age, chip } from './labels.js';
import { card, nothingHere } from './layout.js';

const MOST_SHOWN = 50;

/** @typedef {Record<string, any>} State */

/** @param {State} budget */
const budgetKind = ({ percentile, metric }) => [percentile && `p${percentile}`, metric].filter(Boolean).join(' ');

/** @param {State} role */
const holderOf = ({ name, group, token }) => (group ? `the group ${group}` : token ? `the token ${name}` : name);

/** What each action did, and the members of its states that those words have told already.
 * @type {Record<string, (before: State, after: State) => [string, ...string[]]>} */
const WORDS = {
  'change.triaged': (before, { state }) =>
    before.state === state
      ? ['noted on a change of']
      : [`${{ open: 'reopened', fixed: 'marked as fixed' }[String(state)] ?? state} a change of`, 'state'],
  'benchmark.changed': (before, { muted }) =>
    before.muted === muted ? ['changed the settings of'] : [muted ? 'muted' : 'unmuted', 'muted'],
  'benchmark.renamed': ({ name }, { merged }) => [
    merged ? `merged ${name} into` : `renamed ${name} to`,
    'name',
    'merged',
  ],
  'series.changed': (_, { archived }) => [archived ? 'archived a series of' : 'brought back a series of', 'archived'],
  'series.deleted': () => ['deleted a series of'],
  'run.changed': (_, { excluded }) => [excluded ? 'excluded' : 'brought back'],
  'run.deleted': () => ['deleted a run'],
  'budget.set': (_, budget) => [`set a ${budgetKind(budget)} budget for`, 'metric', 'percentile'],
  'budget.deleted': (budget) => [`deleted a ${budgetKind(budget)} budget for`, 'metric', 'percentile'],
  'project.created': () => ['created the project'],
  'project.changed': () => ['changed the settings'],
  'project.imported': () => ['imported an export'],
  'retention.changed': () => ['changed retention'],
  'retention.applied': () => ['applied retention'],
  'role.given': (_, role) => [`gave a role to ${holderOf(role)}`, 'name', 'group'],
  'role.taken': (role) => [`took a role from ${holderOf(role)}`, 'name', 'group'],
};

/** "token.created" is "created a token". @param {string} action @returns {[string]} */
const plainWords = (action) => [action.split('.').reverse().join(' a ')];

/** @param {string} name @param {State} state */
function valueText(name, state) {
  const value = state[name];
  if (value == null || value.length === 0) return 'none';
  if (name === 'limit' && state.metric === 'time') return formatValue(value, 'ns');
  if (name === 'smallest_change') return `${Number((value * 100).toPrecision(6))}%`;
  if (['time', 'expires', 'signed_in'].includes(name) && Date.parse(value)) return formatTime(value);
  return Array.isArray(value) ? value.map(plainText).join(', ') : plainText(value);
}

/** The members that differ. @param {Api.Activity} entry @param {string[]} told */
function differences({ before, after }, told) {
  const states = [before ?? {}, after ?? {}];
  return Object.keys({ ...before, ...after })
    .filter((name) => ![...told, 'benchmark', 'id', 'person', 'token', 'created'].includes(name))
    .map((name) => [name.replaceAll('_', ' '), ...states.map((state) => valueText(name, state))])
    .filter(([, was, is]) => was !== is)
    .map(([name, was, is]) => `${name}: ${!after ? was : !before || was === 'none' ? is : `${was} → ${is}`}`);
}

/** @param {Api.Activity} entry */
function entryItem(entry) {
  const { who, email, token, benchmark, series, run } = entry;
  const [words, ...told] = WORDS[entry.action]?.(entry.before ?? {}, entry.after ?? {}) ?? plainWords(entry.action);
  const details = differences(entry, told);
  return h(
    'li',
    null,
    h(
      'p',
      null,
      h('strong', { title: email }, who ?? 'Somebody'),
      token && chip(token === who ? 'token' : `token ${token}`),
      ` ${words} `,
      series ? h('a', { href: seriesUrl(series) }, benchmark) : benchmark,
      entry.action === 'run.changed' && (run ? h('a', { href: pageUrl(`runs/${run}`) }, `run ${run}`) : 'a run'),
      entry.imported && chip('imported'),
    ),
    h('span.subtle', null, age(entry.time)),
    details.length > 0 && h('p.subtle', null, joined(details)),
  );
}

/** @param {Api.Activity[]} entries */
export const activityList = (entries) =>
  entries.length ? h('ul.activity', null, entries.map(entryItem)) : nothingHere('Nothing has been changed yet.');

/** @typedef {{benchmark?: string, change?: number, run?: number}} About */
/** @typedef {{about: About, activity: Api.Activity[], next: string | null}} Entries */

/** The newest entries about one thing. @param {About} about @returns {Promise<Entries>} */
export const getActivity = async (about) => ({ about, ...(await get('activity', { ...about, limit: MOST_SHOWN })) });

/** @param {Entries} entries */
const shortList = ({ about, activity, next }) => [
  activityList(activity),
  next && h('div.pager', null, h('a', { href: pageUrl('activity', { ...about, cursor: next }) }, 'Older')),
];

/** @param {Entries} entries */
export const activityCard = (entries) => entries.activity.length > 0 && card('Activity', null, shortList(entries));

/** The same list, fetched when it is asked for. @param {About} about */
export function activityPanel(about) {
  const holder = h('div', null, h('p.subtle', null, 'Loading…'));
  getActivity(about).then(
    (entries) => fill(holder, shortList(entries)),
    (error) => fill(holder, h('p.problem', { role: 'alert' }, messageOf(error))),
  );
  return holder;
}
