// Access that belongs to no one project: the admin's page of people, roles and tokens, and a person's own page.
import { getList } from '../api.js';
import { context } from '../context.js';
import { h } from '../dom.js';
import { removeButton } from '../ui/actions.js';
import { age } from '../ui/labels.js';
import { card, pageHead } from '../ui/layout.js';
import { table } from '../ui/table.js';
import { tokenCards } from '../ui/tokens.js';
import { rolesSection } from './settings/roles.js';

/** @type {Column<Api.Person>[]} */
const PEOPLE = [
  {
    label: 'Name',
    kind: 'wrap',
    cell: ({ name, email }) => [name, h('p.subtle', null, email ?? 'No verified address')],
  },
  { label: 'Id at the provider', kind: 'wrap minor', cell: ({ subject }) => subject },
  { label: 'Groups', kind: 'wrap', cell: ({ groups }) => groups.join(', ') },
  { label: 'Signed in', kind: 'minor', cell: ({ signed_in }) => age(signed_in) },
  {
    label: 'Actions',
    kind: 'number',
    cell: ({ id, name }) =>
      removeButton(
        'Remove',
        `Remove ${name}?`,
        'Their roles, tokens and sessions end at once. If they can sign in again, their groups’ roles still apply.',
        `/people/${id}`,
      ),
  },
];

/** @type {View<[[Api.Role[], Api.Person[]], Api.Token[]]>} */
export const accessView = {
  load: () => Promise.all([rolesSection.load(), getList('/tokens', 'tokens')]),
  render: ([[roles, people], tokens]) => ({
    title: 'Access',
    content: [
      pageHead('Access', ['A single project’s roles and tokens are in its settings']),
      people.length > 0 && card('People', null, table('people', 'People', PEOPLE, people)),
      rolesSection.render([roles, people]),
      tokenCards('/tokens', 'Those for several projects, and people’s own.', tokens),
    ],
  }),
};

/** @type {View<Api.Token[]>} */
export const accountView = {
  load: () => getList('/session/tokens', 'tokens'),
  render: (tokens) => ({
    title: 'Your tokens',
    content: [
      pageHead(context.session?.name, [context.session?.email, `id at the provider: ${context.session?.subject}`]),
      tokenCards('/session/tokens', 'For your own command line. Each may do no more than you may at the time.', tokens),
    ],
  }),
};
