// Results that hold given percentiles or a histogram in place of samples.
import assert from 'node:assert/strict';
import { assertAccessible, drawn, withServer } from './browser.mjs';
import { history } from './data.mjs';

await withServer([], async (server, test) => {
  const buckets = Array.from({ length: 40 }, (_, at) => [at + 2, at + 3, Math.ceil(900 * 0.8 ** at)]);
  const runs = history(8, (index) => ({
    results: [
      { benchmark: 'search', unit: 'ms', percentiles: { 50: 2.6, 99: 40 + index, 99.9: 90, 100: 479 }, count: 3000 },
      { benchmark: 'journal', unit: 'us', histogram: buckets },
      { benchmark: 'login', unit: 'ms', percentiles: { 50: 2, 95: 9 } },
    ],
  }));
  const [given, counted, bare] = (await server.post('demo', runs)).at(-1).results;

  await test('given percentiles are drawn, and no other is shown', async (page) => {
    await page.visit(`/projects/demo/results/${given.id}`);
    await page.shows('known only by the percentiles that were given');
    assert.deepEqual(await page.locator('dl.tiles dt').allInnerTexts(), ['p50', 'p99', 'Samples']);
    assert.deepEqual((await drawn(page, 'tail')).lines[0].values, [2.6e6, 47e6, 90e6]);
    await assertAccessible(page);
    await page.visit(`/projects/demo/results/${bare.id}`);
    await page.shows('No p99 was given');
    await page.visit(`/projects/demo/series/${given.series}`);
    assert.ok((await drawn(page, 'history')).lines.some(({ values }) => values.at(-1) === 47e6));
  });

  await test('a histogram is drawn over its baseline, with no order of calls', async (page) => {
    await page.visit(`/projects/demo/results/${counted.id}`);
    assert.equal((await drawn(page, 'histogram')).lines.length, 2);
    assert.equal(await page.getByText('Samples in the order taken').count(), 0);
  });
});
