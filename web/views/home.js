// The first page: the list of projects, or how to post a first result.
import { getList, send } from '../api.js';
import { context } from '../context.js';
import { h } from '../dom.js';
import { branchName } from '../format.js';
import { whenShown } from '../lifetime.js';
import { navigate } from '../router.js';
import { actionButton, ask } from '../ui/actions.js';
import { field, input } from '../ui/controls.js';
import { notice, pageHead } from '../ui/layout.js';
import { loadStart, startPage } from './start.js';

/** The page that waits for a first result, while it is the one shown. @type {Element | null} */
let waiting = null;

const askForProject = () =>
  ask(
    'New project',
    field('Name', input('name', { required: true }), 'Letters, digits, dots, dashes and underscores.'),
    'Create',
    async ({ name }) => {
      await send('POST', '/projects', { name });
      await navigate(`projects/${name}`);
    },
  );

const adminButtons = () =>
  context.session?.admin && [
    h('a.button', { href: 'activity' }, 'Activity'),
    h('a.button', { href: 'access' }, 'Access'),
    actionButton('New project', askForProject, 'primary'),
  ];

/** @param {Api.Project} project */
const projectCard = ({ name, newest_branch }) =>
  h(
    'li',
    null,
    h(
      'a.card',
      { href: `projects/${name}` },
      h('strong', null, name),
      h('span.subtle', null, newest_branch ? `Latest run: ${branchName(newest_branch)}` : 'No runs yet'),
    ),
  );

/** @param {import('./start.js').Start} start */
function emptyPage(start) {
  const { signed_in, scope, name, email, subject } = context.session ?? {};
  if (signed_in && !scope) {
    const known = subject && ` They need ${email ? `your address, ${email}` : `your id at the provider, ${subject}`}.`;
    return notice('No role yet', h('p', null, `${name} has no role in any project. Ask an admin for one.`, known));
  }
  const { title, content } = startPage('No results yet', start);
  waiting = content;
  return { title, content: [h('div.page-head', null, h('div'), h('div.buttons', null, adminButtons())), content] };
}

/** @type {View<{projects: Api.Project[], start: import('./start.js').Start | null}>} */
export const homeView = {
  async load() {
    const projects = await getList('/projects', 'projects');
    return { projects, start: projects.length ? null : await loadStart('my-project') };
  },
  render({ projects, start }) {
    if (start) return emptyPage(start);
    if (waiting?.isConnected && projects.length === 1) {
      whenShown(() => void navigate(`projects/${projects[0].name}`, { replace: true }));
      return { title: '', content: h('p.loading', null, 'Loading…') };
    }
    return {
      title: 'Projects',
      content: [pageHead('Projects', [], adminButtons()), h('ul.projects', null, projects.map(projectCard))],
    };
  },
};
