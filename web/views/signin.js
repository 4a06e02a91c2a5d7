// Signing in, with a token or with the single-use code of a link.
import { get, send } from '../api.js';
import { h } from '../dom.js';
import { whenShown } from '../lifetime.js';
import { navigate, noteState, param } from '../router.js';
import { form, messageOf } from '../ui/actions.js';
import { field, input } from '../ui/controls.js';
import { notice } from '../ui/layout.js';

/** @param {() => unknown} then @param {string} [problem] why the user is here again */
export function signInPage(then, problem) {
  return notice(
    'Sign in',
    problem && h('p.problem.reason', { role: 'alert' }, problem),
    h('p', null, 'Open the link that the server or ', h('code', null, 'tailmark login'), ' prints, or paste a token.'),
    form(
      field(
        'Token',
        input('token', { type: 'password', required: true, autocomplete: 'current-password' }),
        'An admin makes tokens under Settings. The server wrote the admin’s own to a file at its first start.',
      ),
      'Sign in',
      async ({ token }) => {
        await send('POST', '/session', { token });
        await then();
      },
    ),
  );
}

function goOn() {
  const next = param('next') ?? '';
  return navigate(next.startsWith('projects/') ? next : '.', { replace: true });
}

/** @type {View<{signedIn: boolean, problem?: string}>} */
export const signInView = {
  async load() {
    const code = location.hash.slice(1);
    if (!code) return { signedIn: false };
    noteState({}); // takes the code out of the address bar and the browser's history
    return send('POST', '/session', { code }).then(
      () => ({ signedIn: true }),
      // A link opened twice is no problem for the browser that it signed in.
      async (error) => ({ signedIn: (await get('/session')).signed_in, problem: messageOf(error) }),
    );
  },
  render({ signedIn, problem }) {
    if (!signedIn) return signInPage(goOn, problem);
    whenShown(() => void goOn());
    return { title: '', content: h('p.loading', null, 'Loading…') };
  },
};
