// Settings: branches, the repository's link, public reading, feeds, and deleting the project.
import { apiUrl, get, send } from '../../api.js';
import { isAdmin } from '../../context.js';
import { h } from '../../dom.js';
import { navigate, serverUrl } from '../../router.js';
import { actionButton, ask, copyable, done, form } from '../../ui/actions.js';
import { checkbox, field, input } from '../../ui/controls.js';
import { outsideLink } from '../../ui/labels.js';
import { card, facts, padded } from '../../ui/layout.js';

/** @param {Api.Project} project */
const projectForm = (project) =>
  form(
    [
      field(
        'Default branch',
        input('default_branch', { value: project.default_branch, required: true }),
        'Its history is what pages open on, and what other branches are judged against.',
      ),
      field(
        'Other tracked branches',
        input('tracked', { value: project.tracked_branches.join(' ') }),
        'Release branches to watch for changes too, with spaces between them.',
      ),
      field(
        'Repository link',
        input('repository_url', {
          value: project.repository_url,
          type: 'url',
          placeholder: 'https://github.com/owner/name',
        }),
        'Makes every commit a link.',
      ),
      checkbox('Anyone may read this project without a token', { name: 'public_read', checked: project.public_read }),
    ],
    'Save',
    async (values) => {
      await send('PATCH', '', {
        default_branch: values.default_branch,
        tracked_branches: values.tracked.split(/\s+/).filter(Boolean),
        repository_url: values.repository_url || null,
        ...(Boolean(values.public_read) !== project.public_read && { public_read: !project.public_read }),
      });
      await done('Saved.');
    },
  );

/** @param {Api.Project} project */
const projectFacts = (project) =>
  facts([
    ['Default branch', project.default_branch],
    ['Other tracked branches', project.tracked_branches.join(', ') || 'none'],
    ['Repository', project.repository_url && outsideLink(project.repository_url, project.repository_url)],
  ]);

/** @param {string} name */
const deleteProjectButton = (name) =>
  actionButton(
    'Delete…',
    () =>
      ask(
        `Delete ${name} for good?`,
        field(
          'Type the project’s name',
          input('name', { required: true }),
          'Its runs and settings cannot be brought back.',
        ),
        'Delete',
        async (values) => {
          if (values.name !== name) throw new Error(`Type ${name} to delete it.`);
          await send('DELETE', '');
          await navigate('.');
        },
      ),
    'small.danger',
  );

/** @param {string} label @param {string} path @param {import('../../router.js').Query} [query] */
const address = (label, path, query) => [h('h3', null, label), copyable(`${serverUrl}/${apiUrl(path, query)}`)];

/** @type {import('../settings.js').Section<Api.Project>} */
export const generalSection = {
  label: 'General',
  load: () => get(''),
  render: (project) => [
    card('Project', null, isAdmin() ? padded(h('div.stacked', null, projectForm(project))) : projectFacts(project)),
    card(
      'Addresses',
      'These need a token unless the project is open to read.',
      padded(
        address('Atom feed of alerts', 'feed.atom'),
        address('Badge', 'badge.svg', { benchmark: 'NAME' }),
        address('Every result as CSV', 'table', { format: 'csv' }),
      ),
    ),
    isAdmin() && card('Delete this project', null, padded(deleteProjectButton(project.name))),
  ],
};
