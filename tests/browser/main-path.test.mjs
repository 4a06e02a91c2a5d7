// A first visit from end to end. It runs on PostgreSQL, which the other files meet only when asked to, and it is the
// file that `make test-firefox` runs.
import assert from 'node:assert/strict';
import { drawn, settled, withServer } from './browser.mjs';
import { commitOf, pipeline } from './data.mjs';
import { ADMIN } from './server.mjs';

process.env.TAILMARK_TEST_DATABASE ??= 'postgresql';

await withServer([], async (server, test) => {
  const posted = await server.post('demo', pipeline(40, 120));

  await test(
    'a user signs in, follows a change to its samples, accepts it, and compares',
    async (page) => {
      await page.visit('/projects/demo');
      await page.getByLabel('Token').fill(ADMIN);
      await page.press('Sign in');
      const change = page.locator('#attention .item', { hasText: 'track_objects' });
      await change.locator('a.name').click();
      const { points } = await server.get(`projects/demo/series/${posted[0].results[2].series}/history`);
      assert.deepEqual(
        (await drawn(page, 'history')).lines[0].values,
        points.map(({ p50 }) => p50),
      );
      await drawn(page, 'heatmap');
      await page.locator('#history-chart').click({ position: { x: 72, y: 100 } });
      await page.locator('.tip', { hasText: commitOf(0).slice(0, 7) }).waitFor();
      await page.keyboard.press('ArrowRight');
      await page.keyboard.press('Enter');
      assert.equal((await drawn(page, 'order')).lines[0].values.length, 120);
      assert.ok(page.url().endsWith(`/results/${points[1].result}`));

      await page.link('Benchmarks').click();
      await change.getByRole('button', { name: 'Accept', exact: true }).click();
      await page.shows('1 change accepted');
      await page.link('Plot scaling').click();
      assert.equal((await drawn(page, 'scaling')).lines.length, 2);

      await page.link('Runs').click();
      await page.shows('1 failed');
      await page.locator('#runs-table a.name').first().click();
      await page.shows('connection refused');
      await page.visit(`/projects/demo/compare?base=${commitOf(10)}&head=${commitOf(38)}`);
      await page.shows('The head is worse than the base');

      await page.link('Settings').click();
      await settled(page);
      await page.getByLabel('Repository link').fill('https://git.example.com/a/b');
      await page.press('Save');
      await page.shows('Saved.');
    },
    { token: null, refusals: [401] },
  );
});
