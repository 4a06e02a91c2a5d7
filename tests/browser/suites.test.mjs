// A step of the whole suite, and a history without its host.
import assert from 'node:assert/strict';
import { assertAccessible, drawn, saved, settled, withServer } from './browser.mjs';
import { history, seeded } from './data.mjs';

await withServer([], async (server, test) => {
  const { normal } = seeded(3);
  const runs = history(40, (index) => {
    const host = 1e6 * Math.exp(0.04 * normal()) * (index < 28 ? 1 : 1.4);
    const own = (number) => (1 + 0.005 * normal()) * (number === 0 && index >= 28 ? 2 : 1);
    const result = (_, number) => ({ benchmark: `case${number}`, unit: 'ns', value: host * own(number) });
    return { results: Array.from({ length: 9 }, result) };
  });
  const { series } = (await server.post('demo', runs))[0].results[1];

  await test('the host is taken out on request, in the address and in what is saved', async (page) => {
    const medians = async (query) =>
      (await server.get(`projects/demo/series/${series}/history${query}`)).points.map(({ p50 }) => p50);
    await page.visit(`/projects/demo/series/${series}`);
    assert.deepEqual((await drawn(page, 'history')).lines[0].values, await medians(''));
    await page.press('Without host');
    await page.reload();
    assert.deepEqual((await drawn(page, 'history')).lines[0].values, await medians('?without_host=true'));
    assert.notDeepEqual(await medians('?without_host=true'), await medians(''));
    assert.match(String(await saved(page, page.button('Save History without the host as CSV'))), /host_factor/);
    await assertAccessible(page);
  });

  await test('a step of the suite is one row, which leads to its benchmarks and is triaged once', async (page) => {
    const items = page.locator('#attention li.item');
    await page.visit('/projects/demo');
    assert.equal(await items.count(), 2);
    await assertAccessible(page);
    await page.link('8 benchmarks of the suite').click();
    await page.shows('8 benchmarks moved together');
    assert.equal(await items.count(), 8);
    await page.button('Dismiss').first().click();
    await page.button('Reopen').nth(7).waitFor();
    await page.link('What needs me').click();
    await page.shows('1 regression');
    await settled(page);
    assert.match(await items.innerText(), /case0/);
  });
});
