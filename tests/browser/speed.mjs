// Times pages in Chromium for tests/bench/bench_pages.py, and prints each figure's timings in ms as JSON.
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { openPage, startBrowser } from './browser.mjs';
import { longHistory, wideProject } from './data.mjs';
import { startServer } from './server.mjs';

const TRIES = 9;
const QUIET = { ms: 200, mostBusyMs: 20, mostLooks: 15 };

/** A new profile opens a window, whose toolbar keeps a core busy for up to a second. That is no part of a page. */
async function windowHasOpened() {
  const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
  for (let look = 0; look < QUIET.mostLooks; look++) {
    const before = busyMs();
    await sleep(QUIET.ms);
    if (busyMs() - before <= QUIET.mostBusyMs) return;
  }
}

/** In the page: notes when the frame that holds `selector` has been painted. */
function watchFor(selector) {
  window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  window.usableAt = new Promise((done) => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(selector)) return;
      observer.disconnect();
      done(window.painted());
    }).observe(document, { childList: true, subtree: true });
  });
}

/** From the start of navigation, with nothing in the browser's cache, just after a write has emptied the server's. */
async function load(project, path, selector) {
  await server.call('PATCH', `projects/${project}`, { tracked_branches: [] });
  const page = await openPage(browser, server);
  await page.addInitScript(watchFor, selector);
  await windowHasOpened();
  await page.goto(`/projects/${project}${path}`, { waitUntil: 'commit' });
  return { page, ms: await page.evaluate(() => window.usableAt) };
}

/** From each key going down to the next painted frame. */
async function typing(page, text) {
  await page.evaluate(() => {
    window.answers = [];
    addEventListener('keydown', ({ timeStamp }) => window.answers.push(window.painted().then((at) => at - timeStamp)));
  });
  await page.locator('#search').pressSequentially(text, { delay: 80 });
  return page.evaluate(() => Promise.all(window.answers));
}

const [server, browser] = await Promise.all([startServer(), startBrowser()]);
try {
  const [first] = await server.post('long', longHistory(10000, 4321), 25);
  await server.post('wide', wideProject(5000, 24, 10));
  await server.get('projects/long/changes'); // waits for the analysis of so many runs at once
  await server.get('projects/wide/changes');
  const timings = { history: [], project: [], search: [] };
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const history = await load('long', `/series/${first.results[0].series}`, '#history-chart');
    timings.history.push(history.ms);
    await history.page.locator('#heatmap').waitFor();
    await history.page.context().close();
    const project = await load('wide', '', '#benchmarks-table');
    timings.project.push(project.ms);
    timings.search.push(...(await typing(project.page, 'case_12')));
    await project.page.context().close();
  }
  console.log(JSON.stringify(timings));
} finally {
  await browser.close();
  await server.stop();
}
