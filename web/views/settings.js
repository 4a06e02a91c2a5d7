// A project's settings, one section at a time.
import { get } from '../api.js';
import { context } from '../context.js';
import { h } from '../dom.js';
import { pageUrl, param, signInUrl } from '../router.js';
import { card, nothingHere, pageHead } from '../ui/layout.js';
import { budgetsSection } from './settings/budgets.js';
import { generalSection } from './settings/general.js';
import { hiddenSection } from './settings/hidden.js';
import { retentionSection } from './settings/retention.js';
import { rolesSection } from './settings/roles.js';
import { tokensSection } from './settings/tokens.js';
import { webhooksSection } from './settings/webhooks.js';

/** @template Data
 * @typedef {{label: string, adminOnly?: boolean, serverWide?: boolean, load: () => Promise<Data>,
 *   render: (data: Data) => Child}} Section */

/** @type {Map<string, Section<any>>} */
const SECTIONS = new Map(
  Object.entries({
    '': generalSection,
    budgets: budgetsSection,
    hidden: hiddenSection,
    webhooks: webhooksSection,
    roles: rolesSection,
    tokens: tokensSection,
    retention: retentionSection,
  }),
);

/** @type {View<{section: Section<any>, data: unknown, isAllowed: boolean}>} */
export const settingsView = {
  async load() {
    const section = SECTIONS.get(param('section') ?? '') ?? generalSection;
    const isAllowed = section.serverWide
      ? (await get('/session')).admin
      : !section.adminOnly || (await get('')).access === 'admin';
    return { section, isAllowed, data: isAllowed && (await section.load()) };
  },
  render: ({ section, data, isAllowed }) => ({
    title: `${section.label} settings`,
    content: [
      pageHead('Settings', [context.project?.access !== 'admin' && 'Some of these are for admins only']),
      h(
        'nav.tabs',
        { 'aria-label': 'Settings' },
        [...SECTIONS].map(([name, each]) =>
          h(
            'a',
            {
              id: `tab-${name}`,
              href: pageUrl('settings', { section: name }),
              'aria-current': each === section && 'page',
            },
            each.label,
          ),
        ),
      ),
      isAllowed
        ? section.render(data)
        : card(
            section.label,
            null,
            nothingHere(
              `Only an admin ${section.serverWide ? 'of all projects ' : ''}manages this. `,
              h('a', { href: signInUrl() }, 'Sign in as one'),
              '.',
            ),
          ),
    ],
  }),
};
