// The first page: the list of projects, the only project, or how to post a first result.
import { getList } from '../api.js';
import { h } from '../dom.js';
import { branchName } from '../format.js';
import { whenShown } from '../lifetime.js';
import { navigate } from '../router.js';
import { pageHead } from '../ui/layout.js';
import { loadStart, startPage } from './start.js';

/** @type {View<{projects: Api.Project[], start: import('./start.js').Start | null}>} */
export const homeView = {
  async load() {
    const projects = await getList('/projects', 'projects');
    return { projects, start: projects.length ? null : await loadStart('my-project') };
  },
  render({ projects, start }) {
    if (start) return startPage('No results yet', start);
    if (projects.length === 1) {
      whenShown(() => void navigate(`projects/${projects[0].name}`, { replace: true }));
      return { title: '', content: h('p.loading', null, 'Loading…') };
    }
    return {
      title: 'Projects',
      content: [
        pageHead('Projects', []),
        h(
          'ul.projects',
          null,
          projects.map((project) =>
            h(
              'li',
              null,
              h(
                'a.card',
                { href: `projects/${project.name}` },
                h('strong', null, project.name),
                h(
                  'span.subtle',
                  null,
                  project.newest_branch ? `Latest run: ${branchName(project.newest_branch)}` : 'No runs yet',
                ),
              ),
            ),
          ),
        ),
      ],
    };
  },
};
