// The list of tokens and the form for a new one: a project's, the server's, or a person's own.
import { send } from '../api.js';
import { redraw } from '../router.js';
import { form, removeButton, showSecret } from './actions.js';
import { field, input, select } from './controls.js';
import { age } from './labels.js';
import { card, nothingHere, padded } from './layout.js';
import { table } from './table.js';

const DAY_MS = 86400e3;

/** @type {import('./controls.js').Options} */
const SCOPES = [
  ['read', 'read'],
  ['write', 'read and write'],
  ['admin', 'administer'],
];

/** @type {import('./controls.js').Options} */
const LIVES = [
  ['', 'never'],
  ['7', 'in a week'],
  ['30', 'in 30 days'],
  ['90', 'in 90 days'],
  ['365', 'in a year'],
];

/** @param {Api.Token} token */
const reachOf = ({ owner, projects }) =>
  owner ? `what ${owner} may` : projects?.includes('*') ? 'all projects' : projects?.join(', ') || 'nothing';

/** @param {string} path @returns {Column<Api.Token>[]} */
const columns = (path) => [
  { label: 'Name', kind: 'wrap', cell: ({ name }) => name },
  { label: 'Opens', kind: 'wrap', cell: path === '/tokens' ? reachOf : undefined },
  { label: 'May', cell: ({ scope }) => new Map(SCOPES).get(scope) },
  { label: 'Made', cell: ({ created }) => age(created) },
  { label: 'Expires', cell: ({ expires }) => (expires ? age(expires) : 'never') },
  {
    label: 'Actions',
    kind: 'number',
    cell: ({ id, name }) =>
      removeButton('Revoke', `Revoke ${name}?`, 'Jobs and browsers that use it lose access at once.', `${path}/${id}`),
  },
];

/** @param {string} path */
const tokenForm = (path) =>
  form(
    [
      field('Name', input('name', { required: true, placeholder: 'Who or what will use it' })),
      path === '/tokens' &&
        field('Projects', input('projects', { required: true, placeholder: 'web, api; or * for all' })),
      field('May', select(path === 'tokens' ? SCOPES.slice(0, 2) : SCOPES, 'read', { name: 'scope' })),
      field('Expires', select(LIVES, '', { name: 'days' })),
    ],
    'Make token',
    async ({ name, scope, days, projects }) => {
      const expiry = days && { expires: new Date(Date.now() + Number(days) * DAY_MS).toISOString() };
      const { token } = await send('POST', path, { name, scope, ...expiry, projects: projects?.match(/[^\s,;]+/g) });
      await redraw();
      showSecret(`The token for ${name}`, token);
    },
  );

/** @param {'tokens' | '/tokens' | '/session/tokens'} path @param {string} note @param {Api.Token[]} tokens */
export const tokenCards = (path, note, tokens) => [
  card(
    'Tokens',
    note,
    tokens.length ? table('tokens', 'Tokens', columns(path), tokens) : nothingHere('No tokens yet.'),
  ),
  card('New token', null, padded(tokenForm(path))),
];
