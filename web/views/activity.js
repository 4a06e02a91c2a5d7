// The activity log of a project, or outside any project that of the server.
import { get } from '../api.js';
import { h } from '../dom.js';
import { param, projectName, urlWith } from '../router.js';
import { activityList } from '../ui/activity.js';
import { pageHead } from '../ui/layout.js';

const ENTRIES_A_PAGE = 100;

/** @type {View<{activity: Api.Activity[], next: string | null}>} */
export const activityView = {
  load: () =>
    get(projectName() ? 'activity' : '/activity', {
      ...Object.fromEntries(['benchmark', 'change', 'run', 'cursor'].map((name) => [name, param(name)])),
      limit: ENTRIES_A_PAGE,
    }),
  render: ({ activity, next }) => ({
    title: 'Activity',
    content: [
      pageHead('Activity', [projectName() ? 'Who changed what' : 'What belongs to no one project', 'newest first']),
      h(
        'section.card',
        null,
        activityList(activity),
        (next || param('cursor')) &&
          h(
            'div.pager',
            null,
            param('cursor') && h('a.button.small', { href: urlWith({ cursor: null }) }, 'Newest'),
            next && h('a.button.small', { id: 'older', href: urlWith({ cursor: next }) }, 'Older'),
          ),
      ),
    ],
  }),
};
