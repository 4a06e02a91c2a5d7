// The bar at the top of every page.
import { send } from '../api.js';
import { context } from '../context.js';
import { h } from '../dom.js';
import { navigate, pagePath, pageUrl, redraw, signInUrl } from '../router.js';
import { currentTheme, switchTheme } from '../theme.js';
import { actionButton } from './actions.js';
import { icon } from './icons.js';

const SECTIONS = [
  ['', 'Benchmarks'],
  ['runs', 'Runs'],
  ['compare', 'Compare'],
  ['activity', 'Activity'],
  ['settings', 'Settings'],
];

function sectionLinks() {
  const here = SECTIONS.find(([path]) => path === pagePath().split('/')[2]) ?? SECTIONS[0];
  return h(
    'nav',
    { 'aria-label': 'Project' },
    SECTIONS.map(([path, label]) =>
      h('a', { id: `nav-${path}`, href: pageUrl(path), 'aria-current': path === here[0] && 'page' }, label),
    ),
  );
}

function sessionControl() {
  const { session } = context;
  if (!session?.signed_in) return pagePath() !== 'signin' && h('a.button.plain', { href: signInUrl() }, 'Sign in');
  const signOut = async () => {
    await send('DELETE', '/session');
    await navigate('.');
  };
  return [
    session.in_person
      ? h('a.who', { href: 'account', title: session.email ?? session.name }, session.name)
      : h('span.who', { title: `Signed in with the token ${session.name}` }, session.name),
    actionButton('Sign out', signOut, 'plain'),
  ];
}

function themeButton() {
  const isDark = currentTheme() === 'dark';
  const label = `Switch to the ${isDark ? 'light' : 'dark'} theme`;
  const onclick = () => {
    switchTheme();
    redraw();
  };
  return h(
    'button.button.plain',
    { id: 'theme', 'aria-label': label, title: label, onclick },
    icon(isDark ? 'sun' : 'moon'),
  );
}

/** @param {() => void} skip moves focus to the page's content */
export function headerBar(skip) {
  return h(
    'div.bar',
    null,
    h('button.button.skip', { onclick: skip }, 'Skip to content'),
    h(
      'div.place',
      null,
      h('a.brand', { href: '.' }, h('img', { src: 'assets/icon.svg', alt: '', width: 24, height: 24 }), 'Tailmark'),
      context.project && h('a.project', { href: pageUrl('') }, context.project.name),
    ),
    context.project && sectionLinks(),
    h('div.account', null, themeButton(), sessionControl()),
  );
}
