// A paced result, and its failed calls.
import assert from 'node:assert/strict';
import { drawn, withServer } from './browser.mjs';
import { history, seeded, timed } from './data.mjs';

await withServer([], async (server, test) => {
  const { samples } = seeded(1);
  const failures = [0, 1, 0, 0, 2, 0, 0, 1, 0, 40, 44, 38];
  const conditions = {
    under_load: true,
    rate_asked: 100,
    rate_reached: 99.5,
    service_p50_ns: 4e6,
    service_p99_ns: 6e6,
  };
  const posted = await server.post(
    'service',
    history(failures.length, (index) => ({
      results: [
        timed('search', samples(5, 400), {
          params: { rate: 100 },
          failed_calls: failures[index],
          total_calls: 500,
          budget: [{ percentile: 99, limit: 50e6 }, { failed_percent: 1 }],
          conditions,
        }),
      ],
    })),
  );
  const [times, share] = posted.at(-1).results;

  await test('failed calls have a chart and a budget, and a service is not offered frame rates', async (page) => {
    await page.visit(`/projects/service/series/${share.series}`);
    assert.deepEqual(
      (await drawn(page, 'history')).lines[0].values,
      failures.map((failed) => (100 * failed) / 500),
    );
    await page.visit(`/projects/service/series/${times.series}`);
    assert.equal(await page.getByText('fps').count(), 0);
    await page.visit(`/projects/service/results/${times.id}`);
    for (const text of ['38 of 500', 'never on time', '99.5 a second reached', 'Service time']) await page.shows(text);
  });
});
