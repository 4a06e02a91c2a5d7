// Settings: branches, the repository's link, public reading, feeds, and deleting the project.
import { ApiError, apiUrl, get, request, send } from '../../api.js';
import { context, isAdmin } from '../../context.js';
import { h } from '../../dom.js';
import { navigate, serverUrl } from '../../router.js';
import { actionButton, ask, copyable, done } from '../../ui/actions.js';
import { checkbox, field, input } from '../../ui/controls.js';
import { editForm } from '../../ui/edits.js';
import { outsideLink } from '../../ui/labels.js';
import { card, facts, padded } from '../../ui/layout.js';

/** @param {Api.Project} project */
const textsOf = ({ default_branch, tracked_branches, repository_url }) => ({
  default_branch,
  tracked_branches: tracked_branches.join(' '),
  repository_url,
});

/** @param {object} edits @param {object} was what the user has seen, which a conflict's message brings up to date */
async function save(edits, was) {
  try {
    await send('PATCH', '', { ...edits, was });
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 409) throw error;
    const name = /** @type {keyof ReturnType<textsOf>} */ (error.message.split(':')[0]);
    Object.assign(was, { [name]: textsOf(await get(''))[name] });
    throw new Error(`${error.message}. Yours is not saved: save again to replace that.`, { cause: error });
  }
  await done('Saved.');
}

/** @param {string} [branch] any, if none is given */
const hasRuns = async (branch) => (await request(apiUrl('runs', { branch, limit: 1 }))).runs.length > 0;

/** @param {Record<string, unknown>} edits @param {object} was */
async function saveOrAsk(edits, was) {
  const branch = String(edits.default_branch ?? '');
  if (!branch || (await hasRuns(branch)) || !(await hasRuns())) return save(edits, was);
  return ask(
    'This branch has no runs',
    h('p', null, `Check the name ${branch}. Until it has runs, other branches have nothing to be judged against.`),
    'Make it the default',
    () => save(edits, was),
  );
}

/** @param {Api.Project} project */
function projectForm(project) {
  const was = textsOf(project);
  const isServerPublic = context.session?.public_read;
  return editForm(
    [
      field(
        'Default branch',
        input('default_branch', { value: project.default_branch, required: true }),
        'Its history is what pages open on, and what other branches are judged against.' +
          (project.former_default_branch
            ? ` It was renamed from ${project.former_default_branch}: give that name to undo this.`
            : ''),
      ),
      field(
        'Other tracked branches',
        input('tracked_branches', { value: was.tracked_branches }),
        'Release branches to watch for changes too, with commas or spaces between them.',
      ),
      field(
        'Repository link',
        input('repository_url', {
          value: project.repository_url,
          type: 'url',
          placeholder: 'https://github.com/owner/name',
        }),
        'Links commits, and ranges of them, to the repository.',
      ),
      h(
        'div',
        null,
        checkbox('Anyone may read this project without a token', {
          name: 'public_read',
          checked: project.public_read || isServerPublic,
          disabled: isServerPublic,
        }),
        isServerPublic && h('small', null, 'The server runs with --public-read, which opens every project.'),
      ),
      checkbox('Those without a token see the subjects of commits too', {
        name: 'public_subjects',
        checked: project.public_subjects,
      }),
    ],
    'Save',
    (edits) => saveOrAsk(edits, was),
  );
}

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
