// What a page shows when it cannot be loaded.
import { ApiError, forgetReplies } from '../api.js';
import { h } from '../dom.js';
import { projectName, redraw } from '../router.js';
import { actionButton, messageOf } from '../ui/actions.js';
import { notice } from '../ui/layout.js';
import { signInPage } from './signin.js';

/** @param {unknown} error */
export function failurePage(error) {
  const status = error instanceof ApiError ? error.status : null;
  if (status === null) console.error(error);
  if (status === 401) return signInPage();
  if (status === 403) return signInPage(messageOf(error));
  const reason = h('p.reason', null, messageOf(error));
  if (status === 404) {
    return notice(
      'Not found',
      reason,
      h('p', null, 'It may have been deleted, or the link cut short.'),
      h(
        'div.buttons',
        null,
        h('a.button.primary', { href: '.' }, projectName() ? 'Back to the start' : 'See all projects'),
      ),
    );
  }
  return notice(
    'This page could not be loaded',
    reason,
    h('p', null, 'If it goes on, check that the server is running and read its log.'),
    h(
      'div.buttons',
      null,
      actionButton(
        'Try again',
        () => {
          forgetReplies();
          // A browser tries a module that it failed to fetch again only in a fresh page.
          return status === null ? location.reload() : redraw();
        },
        'primary',
      ),
    ),
  );
}
