// The bar at the top of every page.
import { send } from '../api.js';
import { context } from '../context.js';
import { h } from '../dom.js';
import { navigate, pagePath, pageUrl, param, redraw, signInUrl } from '../router.js';
import { currentTheme, switchTheme } from '../theme.js';
import { actionButton } from './actions.js';
import { icon } from './icons.js';

const SECTIONS = [
  ['', 'Benchmarks'],
  ['trend', 'Trend'],
  ['runs', 'Runs'],
  ['compare', 'Compare'],
  ['activity', 'Activity'],
  ['settings', 'Settings'],
];
const RUN_PAGES = ['commit', 'pull'];

function sectionLinks() {
  const page = pagePath().split('/')[2];
  const here = SECTIONS.find(([path]) => path === (RUN_PAGES.includes(page) ? 'runs' : page)) ?? SECTIONS[0];
  return h(
    'nav',
    { 'aria-label': 'Project' },
    SECTIONS.map(([path, label]) =>
      h('a', { id: `nav-${path}`, href: pageUrl(path), 'aria-current': path === here[0] && 'page' }, label),
    ),
  );
}

/** What is being typed outlives a redraw. */
function searchBox() {
  const typing = document.activeElement;
  const isSearchPage = pagePath().split('/')[2] === 'search';
  const box = h('input', {
    id: 'find',
    type: 'search',
    value: typing instanceof HTMLInputElement && typing.id === 'find' ? typing.value : isSearchPage && param('q'),
    maxlength: 250,
    autocomplete: 'off',
    placeholder: 'Find a benchmark or commit',
    'aria-label': 'Find a benchmark, commit, branch or pull request',
  });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    navigate(pageUrl('search', { q: box.value.trim() }));
  };
  return h('form.find', { role: 'search', onsubmit }, box);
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
    context.project && [sectionLinks(), searchBox()],
    h('div.account', null, themeButton(), sessionControl()),
  );
}
