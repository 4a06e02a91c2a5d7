// Signing in: through the provider, with a token, or with the single-use code of a link.
import { getList, send } from '../api.js';
import { context } from '../context.js';
import { h } from '../dom.js';
import { whenShown } from '../lifetime.js';
import { navigate, noteState, pagePath, param } from '../router.js';
import { form, messageOf } from '../ui/actions.js';
import { field, input } from '../ui/controls.js';
import { notice } from '../ui/layout.js';

/** Keeps the page to come back to while the browser is at the provider. */
const NEXT_KEY = 'tailmark-next';

const nextPage = () => (pagePath() === 'signin' ? (param('next') ?? '') : pagePath() + location.search);

/** Leads to the page that was asked for, else to the only project, else to the list. */
async function goOn() {
  const next = nextPage();
  if (/^(projects\/|access|account|activity)/.test(next)) return navigate(next, { replace: true });
  const projects = await getList('/projects', 'projects').catch(() => []);
  return navigate(projects.length === 1 ? `projects/${projects[0].name}` : '.', { replace: true });
}

const providerForm = () =>
  form(null, 'Sign in with your account', async () => {
    const { url } = await send('POST', '/provider-signins');
    sessionStorage.setItem(NEXT_KEY, nextPage());
    location.assign(url);
  });

/** @param {string} [problem] why the user is here again */
export function signInPage(problem) {
  const { name, provider } = context.session ?? {};
  return notice(
    'Sign in',
    problem && h('p.problem.reason', { role: 'alert' }, problem),
    name && h('p', null, `This browser is signed in as ${name}. `, h('a', { href: '.' }, 'See the projects')),
    provider && providerForm(),
    h(
      'p',
      null,
      `${provider ? 'Or open' : 'Open'} the link that the server or `,
      h('code', null, 'tailmark login'),
      ' prints, or paste a token.',
    ),
    form(
      field(
        'Token',
        input('token', { type: 'password', required: true, autocomplete: 'current-password' }),
        'An admin makes tokens under Settings. The server wrote the admin’s own to a file at its first start.',
      ),
      'Sign in',
      async ({ token }) => {
        await send('POST', '/session', { token });
        await goOn();
      },
    ),
  );
}

/** @type {View<{signedIn?: boolean, problem?: string}>} */
export const signInView = {
  async load() {
    const [code, state, refusal] = [param('code') ?? location.hash.slice(1), param('state'), param('error')];
    if (!code && !refusal) return {};
    // This takes the code out of the address bar and the browser's history.
    const next = state ? sessionStorage.getItem(NEXT_KEY) : param('next');
    noteState({ ...Object.fromEntries([...new URLSearchParams(location.search)].map(([name]) => [name, null])), next });
    // Anybody can write such an address, so none of its own words are shown.
    if (refusal) return { problem: `The provider did not sign you in (${/^[a-z_]{1,40}$/.exec(refusal) ?? 'error'}).` };
    return send('POST', '/session', { code, state }).then(
      () => ({ signedIn: true }),
      (error) => ({ problem: messageOf(error) }),
    );
  },
  render({ signedIn, problem }) {
    if (!signedIn) return signInPage(problem);
    whenShown(() => void goOn());
    return { title: '', content: h('p.loading', null, 'Loading…') };
  },
};
