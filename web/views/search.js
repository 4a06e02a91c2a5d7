// What the search box found: commits, pull requests, branches and benchmarks.
import { get } from '../api.js';
import { branchParam, seriesUrl } from '../context.js';
import { h, joined } from '../dom.js';
import { branchName } from '../format.js';
import { pageUrl, param } from '../router.js';
import { pullRequestUrl } from '../ui/commits.js';
import { age, chip, commitLink, nameLink } from '../ui/labels.js';
import { card, nothingHere, pageHead } from '../ui/layout.js';

const [FEW, MANY] = [20, 200];

const limit = () => (param('more') ? MANY : FEW);

/** @template T @param {string} title @param {T[]} items @param {(item: T) => [Child, Child[]]} draw a name and facts
 */
const group = (title, items, draw) =>
  items.length > 0 &&
  card(
    title,
    items.length === limit() && [
      `The first ${limit()}. `,
      limit() === FEW
        ? h('a', { href: pageUrl('search', { q: param('q'), more: 1 }) }, 'Show more')
        : 'Add a word to narrow them.',
    ],
    h(
      'ul.found',
      null,
      items
        .map(draw)
        .map(([name, facts]) => h('li', null, h('div', null, name), h('span.subtle', null, joined(facts)))),
    ),
  );

/** @type {View<Api.Found | null>} */
export const searchView = {
  load: async () => (param('q')?.trim() ? get('search', { q: param('q'), limit: limit() }) : null),
  render(found) {
    const groups = found
      ? [
          group('Pull requests', found.pull_requests, ({ pull_request: number, commit, branch, time }) => [
            [h('a.name', { href: pullRequestUrl(number) }, `#${number}`), ' ', commitLink(commit)],
            [branchName(branch), age(time)],
          ]),
          group('Benchmarks', found.benchmarks, (each) => [
            nameLink(each, seriesUrl(each.series, each.branch)),
            [each.testbed, each.branch && branchParam(each.branch) && branchName(each.branch)],
          ]),
          group('Commits', found.commits, ({ commit, tags, branch, time }) => [
            [commitLink(commit), tags.map(chip)],
            [branchName(branch), age(time)],
          ]),
          group('Branches', found.branches, ({ name, last_run: time }) => [
            h('a.name', { href: pageUrl('', { branch: name }) }, branchName(name)),
            [time && age(time)],
          ]),
        ].filter(Boolean)
      : [];
    const help =
      'Search for a benchmark, a commit by its hash, tag or subject, a branch, or a pull request by its number.';
    return {
      title: 'Search',
      content: [
        pageHead(
          'Search',
          [found && `For “${param('q')}”`],
          Boolean(found?.benchmarks.length) &&
            h('a.button', { href: pageUrl('trend', { q: param('q') }) }, 'Chart these benchmarks'),
        ),
        groups.length ? groups : h('section.card', null, nothingHere(found && 'Nothing matches. ', help)),
      ],
    };
  },
};
