// A project's page: what needs attention, all benchmarks and scaling; and comparing.
import assert from 'node:assert/strict';
import { drawn, settled, withServer } from './browser.mjs';
import { commitOf, history, pipeline, seeded, timed, wideProject } from './data.mjs';

const names = (page) => page.locator('#benchmarks-table a.name').allTextContents();
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

await withServer([], async (server, test) => {
  const { samples } = seeded(1);
  const posted = await server.post('demo', pipeline(60, 400));
  const changeOf = async (benchmark) => (await server.get(`projects/demo/changes?benchmark=${benchmark}`)).changes[0];
  const itemOf = (page, benchmark) => page.locator('#attention .item', { hasText: benchmark }).first();

  await test('changes are grouped by commit, beside missed budgets and failures', async (page) => {
    await page.visit('/');
    await page.getByRole('link', { name: 'demo' }).click();
    for (const text of [commitOf(47).slice(0, 7), 'Budget missed', 'connection refused']) await page.shows(text);
    assert.match(await itemOf(page, 'track_objects').textContent(), /\+1\d% regressed/);
  });

  await test('benchmarks that crept or went silent are named', async (page) => {
    await server.post(
      'ailing',
      history(80, (index) => ({
        results: [
          timed('creeping', samples(1 + index * 0.003, 5, { noise: 0.02 })),
          ...(index < 40 ? [timed('gone', samples(1, 5))] : []),
        ],
      })),
      10,
    );
    await page.visit('/projects/ailing');
    assert.match(await itemOf(page, 'gone').textContent(), /Silent.*Last result 15 days ago/);
    assert.match(await itemOf(page, 'creeping').textContent(), /\+\d+% regressed.*little by little/);
  });

  await test('a change is noted, accepted, reopened and muted in place', async (page) => {
    await page.visit('/projects/demo');
    const item = itemOf(page, 'track_objects');
    const click = (name) => item.getByRole('button', { name, exact: true }).click();
    await click('Note');
    await page.keyboard.type('New tracker, on purpose');
    await page.keyboard.press('Enter');
    await item.getByText('New tracker, on purpose').waitFor();
    await click('Accept');
    await page.shows('1 change accepted');
    assert.equal((await changeOf('track_objects')).state, 'accepted');
    assert.equal(await item.count(), 0);
    await page.press('Undo');
    await click('Mute');
    await page.locator('#benchmarks-table tr', { hasText: 'track_objects' }).getByText('muted').waitFor();
    assert.equal(await item.count(), 0);
    assert.equal((await changeOf('track_objects')).note, 'New tracker, on purpose');
  });

  await test('a change gives the command that bisects it', async (page) => {
    await page.visit('/projects/demo?changes=improvement');
    await itemOf(page, 'parse_manifest').getByRole('button', { name: 'Bisect' }).click();
    await page.press('Copy');
    const { id } = await changeOf('parse_manifest');
    assert.equal(await clipboard(page), `tailmark bisect --change ${id} --server ${server.url} --project demo`);
  });

  await test('search, filter and sort survive a reload and the back button', async (page) => {
    await page.visit('/projects/demo');
    await page.getByLabel('Search benchmarks').fill('RESIZE lanczos');
    await page.press('p50');
    const expected = [4096, 1024, 256].map((width) => `resize filter=lanczos width=${width}`);
    assert.deepEqual(await names(page), expected);
    await page.link(expected[0]).click();
    await drawn(page, 'history');
    await page.goBack();
    await page.locator('#benchmarks-table').waitFor(); // noting the scroll in the history can end goBack early
    await page.reload();
    await settled(page);
    assert.deepEqual(await names(page), expected);
    await page.link(expected[1]).focus();
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.button('Switch to the light theme').waitFor();
    assert.equal(await page.evaluate(() => document.activeElement.textContent), expected[1]);
    await page.emulateMedia({ colorScheme: 'light' });
    await page.button('Switch to the dark theme').waitFor();
    await page.getByLabel('Tag').selectOption('io');
    await page.press('Clear the filters');
    await page.press('Change');
    assert.match(
      await page.locator('#benchmarks-table tbody tr').last().textContent(),
      /parse_manifest.*−2\d% improved/,
    );
    assert.equal((await names(page)).length, 12);
  });

  await test('parameters are plotted against each other', async (page) => {
    await page.visit('/projects/demo');
    await page.link('Plot scaling').click();
    const { lines } = await drawn(page, 'scaling');
    assert.deepEqual(
      lines.map(({ label }) => label),
      ['filter=bilinear', 'filter=lanczos'],
    );
    assert.ok(lines.every(({ values }) => values[0] < values[1] && values[1] < values[2]));
  });

  await test('a new run shows without a reload, and typing is not disturbed', async (page) => {
    await server.post('live', [{ results: [timed('first', samples(1, 5))] }]);
    await page.visit('/projects/live');
    await page.getByLabel('Search benchmarks').fill('sec');
    await server.post('live', [{ results: [timed('second', samples(1, 5))] }]);
    await page.link('second').waitFor();
    await page.keyboard.type('ond');
    assert.equal(await page.getByLabel('Search benchmarks').inputValue(), 'second');
  });

  await test('a project with nothing on its default branch opens on its newest run’s', async (page) => {
    await server.post('young', [
      { git: { commit: commitOf(0), branch: 'topic' }, results: [timed('only', samples(1, 5))] },
    ]);
    await page.visit('/projects/young');
    await page.link('only').click();
    assert.equal((await drawn(page, 'history')).lines[0].values.length, 1);
  });

  await test('5,000 benchmarks take as many requests as 12, and all can be reached', async (page) => {
    await server.post('wide', wideProject(5000, 1, 3));
    const requests = async (project) => {
      await page.visit(`/projects/${project}`);
      return page.evaluate(
        () =>
          new Set(
            performance
              .getEntriesByType('resource')
              .map(({ name }) => name)
              .filter((name) => name.includes('/api/')),
          ).size,
      );
    };
    assert.equal(await requests('demo'), await requests('wide'));
    await page.press('Last');
    assert.equal((await names(page)).at(-1), 'storage/case_249 size=1000');

    await page.locator('#search').fill('storage');
    await page.shows('1–50 of 1,000');
    await page.locator('#benchmarks-table a.name').nth(49).waitFor();
    const firstPage = await names(page);
    assert.equal(new Set(firstPage).size, 50);
    const turned = await page.evaluate(() => {
      document.querySelector('#benchmarks-Next').click();
      return document.querySelectorAll('#benchmarks-table a.name').length;
    });
    assert.equal(turned, 50);
    await page.visit('/projects/wide?q=storage');
    assert.deepEqual(await names(page), firstPage);
  });

  await test('a comparison does not call the head worse for a budget that both sides miss', async (page) => {
    const slow = timed('slow', Array(500).fill(2e6), { budget: { percentile: 99, limit: 1e6 } });
    await server.post(
      'over',
      history(2, () => ({ results: [slow] })),
    );
    await page.visit(`/projects/over/compare?base=${commitOf(0)}&head=${commitOf(1)}`);
    await page.shows('The head misses a budget');
    await page.shows('1 over budget');
    assert.doesNotMatch(await page.locator('main').textContent(), /regressed|worse/i);
  });

  await test('a branch is held against where it forked, under the headline that the server gives', async (page) => {
    const results = (level, all) => all.map((benchmark) => ({ benchmark, unit: 'ms', value: level }));
    await server.post(
      'forked',
      history(16, (index) => ({ results: results(index < 8 ? 10 : 6, ['decode', 'encode']) })),
    );
    const branch = (name, all) =>
      history(1, () => ({ git: { commit: name, branch: name, ancestors: [commitOf(7)] }, results: all }));
    await server.post('forked', branch('trimmed', results(10, ['decode'])));
    await page.visit('/projects/forked/compare?base=main&head=trimmed&open=unchanged');
    await page.shows('Judged 1 of 1 benchmark: 1 removed, 1 unchanged.');
    assert.equal(await page.locator('.banner code').first().getAttribute('title'), commitOf(7));
    assert.match(await page.locator('#removed-table').textContent(), /encode/);

    const crashes = ['decode', 'encode'].map((benchmark) => ({ benchmark, error: 'crashed' }));
    await server.post('forked', branch('broken', crashes));
    await page.visit('/projects/forked/compare?base=main&head=broken');
    await page.shows('Failed. A benchmark gave no result.');
  });

  await test('two commits are compared, with unchanged rows folded, and copied as Markdown', async (page) => {
    await page.visit('/projects/demo/compare');
    await page.getByLabel('Base').fill(commitOf(14));
    await page.getByLabel('Head').fill(`run:${posted[55].id}`);
    await page.press('Compare');
    await page.shows('The head is worse than the base');
    await page.shows('gcc 13.2');
    assert.match(await page.locator('#changed-table').textContent(), /decode_frame/);
    assert.equal(await page.locator('#unchanged-table').count(), 0);
    await page.locator('#fold-unchanged').click();
    assert.match(await page.locator('#unchanged-table').textContent(), /resize/);
    await page.press('Copy as Markdown');
    await page.shows('Copied.');
    assert.match(await clipboard(page), /\|.*decode.{1,2}frame/);
  });

  await test(
    'a side that does not exist is explained',
    async (page) => {
      await page.visit('/projects/demo/compare?base=branch:main&head=branch:nowhere');
      await page.shows('cannot be compared');
      assert.equal(await page.getByLabel('Head').inputValue(), 'branch:nowhere');
    },
    { refusals: [400, 404] },
  );
});
