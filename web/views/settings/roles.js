// Settings: who has which role in the project. Outside any project, the same for the roles that hold in all.
import { get, getList, send } from '../../api.js';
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

/** @type {import('../../ui/controls.js').Options} */
const BY_NAME = [
  ['group', 'a group'],
  ['email', 'a person, by address'],
  ['subject', 'a person, by id at the provider'],
];

/** Only an admin of all projects sees who has signed in. @returns {Promise<Api.Person[]>} */
const getPeople = async () => ((await get('/session')).admin ? getList('/people', 'people') : []);

/** @param {Api.Person[]} people */
function roleForm(people) {
  /** @type {import('../../ui/controls.js').Options} */
  const choices = people.map(({ id, name, email, subject }) => [`${id}`, `${name} (${email ?? `id ${subject}`})`]);
  const groups = [...new Set(people.flatMap((person) => person.groups))];
  const holder = input('holder', { required: true, list: 'groups', placeholder: 'As the provider names it' });
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => (holder.disabled = Boolean(Number(target.value)));
  return form(
    [
      field('To', select([...BY_NAME, ...choices], 'group', { name: 'to', onchange })),
      field('Group, address or id', holder),
      h(
        'datalist',
        { id: 'groups' },
        groups.map((value) => h('option', { value })),
      ),
      field('Role', select(asOptions(['read', 'write', 'admin']), 'read', { name: 'role' })),
    ],
    'Give role',
    async ({ to, holder: name, role }) => {
      await send('POST', pathOf('roles'), { role, ...(Number(to) ? { person: Number(to) } : { [to]: name }) });
      await done('The role is given.');
    },
  );
}

/** @type {import('../settings.js').Section<[Api.Role[], Api.Person[]]>} */
export const rolesSection = {
  label: 'Roles',
  adminOnly: true,
  load: () => Promise.all([getList(pathOf('roles'), 'roles'), getPeople()]),
  render: ([roles, people]) => [
    card(
      projectName() ? 'Roles in this project' : 'Roles in all projects',
      projectName() && context.session?.admin && h('a', { href: 'access' }, 'Roles in all projects hold here too'),
      roles.length ? table('roles', 'Roles', COLUMNS, roles) : nothingHere('No roles yet.'),
    ),
    context.session?.provider
      ? card('Give a role', 'A person must have signed in once.', padded(roleForm(people)))
      : card('Give a role', null, nothingHere('People can sign in once the server is started with --oidc-issuer.')),
  ],
};
