// What a server or project with no results shows: how to install the runner, post a result, and gate pull requests.
import { get } from '../api.js';
import { h } from '../dom.js';
import { param, serverUrl } from '../router.js';
import { copyable } from '../ui/actions.js';
import { stateSwitch } from '../ui/controls.js';
import { destinationFlags, serverWord } from '../ui/layout.js';

/** @typedef {{project: string, jobs: Api.CiJob[]}} Start */

/** @param {string} project @param {string} [branch] @returns {Promise<Start>} */
export const loadStart = async (project, branch) => ({
  project,
  jobs: (await get('/ci-jobs', { server: serverUrl, project, branch })).jobs,
});

/** @param {Api.CiJob[]} jobs */
function ciJob(jobs) {
  const { path, secrets, text } = jobs.find(({ name }) => name === param('ci')) ?? jobs[0];
  /** @type {import('../ui/controls.js').Options} */
  const services = jobs.map(({ name, title }) => [name, title]);
  return [
    h('div', null, stateSwitch('ci', 'CI service', services)),
    h('p', null, `${secrets} Then add this to `, h('code', null, path), ':'),
    copyable(text),
  ];
}

/** @param {string} title @param {Start} start */
export const startPage = (title, { project, jobs }) => ({
  title,
  content: h(
    'section.card.notice.start',
    null,
    h('h1', null, title),
    h('p.subtle', null, 'This page shows the first result as soon as it arrives.'),
    h('h2', null, 'Install the runner'),
    !isSecureContext &&
      h('p', null, 'This needs HTTPS, which this address lacks. Set it up, and open this page there.'),
    copyable(
      `export TAILMARK_SERVER=${serverWord()} PATH="$HOME/.local/bin:$PATH"\n` +
        'script=$(curl -fsSL "$TAILMARK_SERVER/install.sh") && sh -c "$script"',
    ),
    h('h2', null, 'Post a result'),
    h('p', null, 'With a token in ', h('code', null, 'TAILMARK_TOKEN'), ', time any command:'),
    copyable(`tailmark run ${destinationFlags(project)} --name hello -- sleep 0.01`),
    h('p', null, 'Or post what pytest-benchmark, hyperfine, Google Benchmark or another harness wrote:'),
    copyable(`tailmark post ${destinationFlags(project)} results.json`),
    h('h2', null, 'Gate pull requests'),
    h('p', null, 'In your repository, this writes the job below, and tailmark.ini, which says what to measure:'),
    copyable(`tailmark init ${destinationFlags(project)}`),
    ciJob(jobs),
  ),
});
