// Settings: who has which role in the project. Outside any project, the same for the roles that hold in all.
import { getList, send } from '../../api.js';
import { context } from '../../context.js';
import { h } from '../../dom.js';
import { projectName } from '../../router.js';
import { done, form, removeButton } from '../../ui/actions.js';
import { asOptions, field, input, select } from '../../ui/controls.js';
import { chip } from '../../ui/labels.js';
import { card, nothingHere, padded } from '../../ui/layout.js';
import { table } from '../../ui/table.js';

/** @param {string} list */
const pathOf = (list) => (projectName() ? list : `/${list}`);

/** @type {Column<Api.Role>[]} */
const COLUMNS = [
  {
    label: 'Who',
    kind: 'wrap',
    cell: ({ name, group, email, token }) => [
      name ?? group,
      group && chip('group'),
      token && chip('token'),
      email && h('p.subtle', null, email),
    ],
  },
  { label: 'Role', cell: ({ role }) => role },
  {
    label: 'Actions',
    kind: 'number',
    cell: ({ id, name, group, role }) =>
      removeButton(
        'Take away',
        `Take the ${role} role from ${name ?? group}?`,
        'It ends at once. Any other role of theirs stays.',
        pathOf(`roles/${id}`),
      ),
  },
];

/** @param {Api.Person[]} people */
function roleForm(people) {
  /** @type {import('../../ui/controls.js').Options} */
  const choices = people.map(({ id, name, email, subject }) => [`${id}`, `${name} (${email ?? `id ${subject}`})`]);
  const groups = [...new Set(people.flatMap((person) => person.groups))];
  const group = input('group', { required: true, list: 'groups', placeholder: 'As the provider names it' });
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => (group.disabled = Boolean(target.value));
  return form(
    [
      field('To', select([['', 'a group'], ...choices], '', { name: 'person', onchange })),
      field('Group', group),
      h(
        'datalist',
        { id: 'groups' },
        groups.map((value) => h('option', { value })),
      ),
      field('Role', select(asOptions(['read', 'write', 'admin']), 'read', { name: 'role' })),
    ],
    'Give role',
    async ({ person, group: name, role }) => {
      await send('POST', pathOf('roles'), { role, ...(person ? { person: Number(person) } : { group: name }) });
      await done('The role is given.');
    },
  );
}

/** @type {import('../settings.js').Section<[Api.Role[], Api.Person[]]>} */
export const rolesSection = {
  label: 'Roles',
  adminOnly: true,
  load: () => Promise.all([getList(pathOf('roles'), 'roles'), getList(pathOf('people'), 'people')]),
  render: ([roles, people]) => [
    card(
      projectName() ? 'Roles in this project' : 'Roles in all projects',
      projectName() && context.session?.admin && h('a', { href: 'access' }, 'Roles in all projects hold here too'),
      roles.length ? table('roles', 'Roles', COLUMNS, roles) : nothingHere('No roles yet.'),
    ),
    context.session?.provider
      ? card('Give a role', 'A person is listed once they have signed in.', padded(roleForm(people)))
      : card('Give a role', null, nothingHere('People can sign in once the server is started with --oidc-issuer.')),
  ],
};
