// The frames that pages are made of.
import { h, joined } from '../dom.js';
import { plainText } from '../format.js';
import { serverUrl } from '../router.js';
import { icon } from './icons.js';
import { table } from './table.js';

/** @param {Child} title @param {Child[]} facts @param {Child} [actions] */
export const pageHead = (title, facts, actions) =>
  h(
    'div.page-head',
    null,
    h('div', null, h('h1', null, title), h('p.subtle', null, joined(facts))),
    h('div.buttons', null, actions),
  );

/** @param {Child} title @param {Child} [note] @param {Child} [actions] */
export const cardHead = (title, note, actions) =>
  h(
    'div.card-head',
    null,
    h('h2', null, title),
    note && h('p.subtle', null, note),
    actions && h('div.buttons', null, actions),
  );

/** @param {Child} title @param {Child} note @param {Child[]} content */
export const card = (title, note, ...content) => h('section.card', null, cardHead(title, note), content);

/** @param {Child[]} content */
export const padded = (...content) => h('div.padded', null, content);

/** A page with nothing else to show, which says what to do next. @param {string} title @param {Child[]} content */
export const notice = (title, ...content) => ({
  title,
  content: h('section.card.notice', null, h('h1', null, title), content),
});

/** @param {Child[]} content */
export const nothingHere = (...content) => h('p.nothing', null, content);

/** @param {string} tone good, bad, warn or calm @param {import('./icons.js').IconName} sign @param {Child} title
 * @param {Child[]} content */
export const banner = (tone, sign, title, ...content) =>
  h(`section.banner.${tone}`, null, h('span.sign', null, icon(sign)), h('div', null, h('h2', null, title), content));

/** @param {string} label @param {Child} figure @param {Child} [note] */
export const tile = (label, figure, note) =>
  h('div.tile', null, h('dt', null, label), h('dd.big', null, figure), h('dd.subtle', null, note));

/** Nested JSON as pairs of dotted name and text. @param {unknown} value @param {string} [name]
 * @returns {[string, Child][]} */
export function flattened(value, name = '') {
  if (value == null) return [];
  if (typeof value !== 'object') return [[name, plainText(value)]];
  if (Array.isArray(value)) return [[name, value.map(plainText).join(', ')]];
  return Object.entries(value).flatMap(([key, each]) => flattened(each, name ? `${name}.${key}` : key));
}

/** Names and values; those with no value are left out. @param {[string, Child][]} pairs */
export const facts = (pairs) =>
  h(
    'dl.facts',
    null,
    pairs
      .filter(([, value]) => value != null && value !== false && !(Array.isArray(value) && value.length === 0))
      .map(([name, value]) => [h('dt', null, name), h('dd', null, value)]),
  );

/** @param {string} id @param {Api.Difference[]} differences @param {[string, string]} sides */
export const differencesTable = (id, differences, sides) =>
  table(
    id,
    'Differences of environment',
    [
      { label: 'What differs', kind: 'wrap', cell: ({ name }) => name },
      { label: sides[0], kind: 'wrap', cell: ({ before }) => plainText(before) },
      { label: sides[1], kind: 'wrap', cell: ({ after }) => plainText(after) },
    ],
    differences,
  );

/** This server's address, as one word of a shell command. */
export const serverWord = () => (/^[\w:/.-]+$/.test(serverUrl) ? serverUrl : `'${serverUrl.replaceAll("'", "'\\''")}'`);

/** The flags that point a command at this server. @param {string} project */
export const destinationFlags = (project) => `--server ${serverWord()} --project ${project}`;
