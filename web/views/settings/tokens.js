// Settings: the project's tokens.
import { getList, send } from '../../api.js';
import { redraw } from '../../router.js';
import { form, removeButton, showSecret } from '../../ui/actions.js';
import { field, input, select } from '../../ui/controls.js';
import { age } from '../../ui/labels.js';
import { card, nothingHere, padded } from '../../ui/layout.js';
import { table } from '../../ui/table.js';

const DAY_MS = 86400e3;

/** @type {Column<Api.Token>[]} */
const COLUMNS = [
  { label: 'Name', kind: 'wrap', cell: ({ name }) => name },
  { label: 'May', cell: ({ scope }) => (scope === 'write' ? 'read and write' : 'read') },
  { label: 'Made', cell: ({ created }) => age(created) },
  { label: 'Expires', cell: ({ expires }) => (expires ? age(expires) : 'never') },
  {
    label: 'Actions',
    kind: 'number',
    cell: ({ id, name }) =>
      removeButton('Revoke', `Revoke ${name}?`, 'Jobs and browsers that use it lose access at once.', `tokens/${id}`),
  },
];

const tokenForm = () =>
  form(
    [
      field('Name', input('name', { required: true, placeholder: 'Who or what will use it' })),
      field(
        'May',
        select(
          [
            ['read', 'read'],
            ['write', 'read and write'],
          ],
          'read',
          { name: 'scope' },
        ),
      ),
      field(
        'Expires',
        select(
          [
            ['', 'never'],
            ['7', 'in a week'],
            ['30', 'in 30 days'],
            ['90', 'in 90 days'],
            ['365', 'in a year'],
          ],
          '',
          { name: 'days' },
        ),
      ),
    ],
    'Make token',
    async ({ name, scope, days }) => {
      const expiry = days && { expires: new Date(Date.now() + Number(days) * DAY_MS).toISOString() };
      const { token } = await send('POST', 'tokens', { name, scope, ...expiry });
      await redraw();
      showSecret(`The token for ${name}`, token);
    },
  );

/** @type {import('../settings.js').Section<Api.Token[]>} */
export const tokensSection = {
  label: 'Tokens',
  adminOnly: true,
  load: () => getList('tokens', 'tokens'),
  render: (tokens) => [
    card(
      'Tokens',
      'Each opens this project only. A job that posts needs to write; the gate only reads.',
      tokens.length ? table('tokens', 'Tokens', COLUMNS, tokens) : nothingHere('No tokens yet.'),
    ),
    card('New token', null, padded(tokenForm())),
  ],
};
