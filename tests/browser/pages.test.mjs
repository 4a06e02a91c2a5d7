// What holds for every page: accessible in both themes and on a phone, readable without signing in, text as text.
import assert from 'node:assert/strict';
import { PHONE, assertAccessible, drawn, saved, settled, withServer } from './browser.mjs';
import { commitOf, history, pipeline, seeded, timed } from './data.mjs';

const MARKUP = `=1+1 <img src=x> "quoted" & ${'long_'.repeat(30)}`;

await withServer(['--public-read'], async (server, test) => {
  const posted = await server.post('demo', pipeline(40, 120));
  const { id, series } = posted[39].results[0];
  const paths = [
    '',
    '/scaling?family=resize',
    `/series/${series}?open=history`,
    `/results/${id}`,
    '/runs',
    `/runs/${posted[39].id}`,
    `/compare?base=${commitOf(5)}&head=main&open=unchanged`,
    '/activity',
    '/settings',
    '/settings?section=budgets',
  ];

  for (const [name, options] of Object.entries({
    'light theme': {},
    'dark theme, on a phone': { colorScheme: 'dark', viewport: PHONE },
  })) {
    await test(
      `every view passes axe-core in the ${name}`,
      async (page) => {
        await page.visit('/projects/demo/settings');
        for (const path of paths) {
          // As a link would, so that axe-core is loaded once.
          await page.evaluate((url) => {
            window.history.pushState(null, '', url);
            dispatchEvent(new PopStateEvent('popstate'));
          }, `/projects/demo${path}`);
          await settled(page);
          if (path.includes('series')) await drawn(page, 'heatmap');
          await assertAccessible(page);
        }
      },
      options,
    );
  }

  await test(
    'with public reading, a visitor sees results and no way to change them',
    async (page) => {
      await page.visit('/projects/demo');
      assert.equal(await page.button('Mute').count(), 0);
      await page.link('cold_start').click();
      await drawn(page, 'heatmap');
      await page.visit('/projects/demo/settings?section=tokens');
      await page.shows('Only an admin');
    },
    { token: null },
  );

  await test(
    'the keyboard alone reaches a benchmark and switches the theme, which is remembered',
    async (page) => {
      const tabTo = async (locator) => {
        for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
          assert.ok(presses < 100);
          await page.keyboard.press('Tab');
        }
        await page.keyboard.press('Enter');
        await settled(page);
      };
      await page.visit('/projects/demo?q=cold');
      await tabTo(page.button('Switch to the dark theme'));
      await tabTo(page.link('cold_start'));
      await page.reload();
      await drawn(page, 'history');
      assert.equal(await page.locator('html').getAttribute('data-theme'), 'dark');
    },
    { token: null },
  );

  await test(
    'names and metadata stay text, in pages and in CSV',
    async (page) => {
      const { samples } = seeded(1);
      const [
        ,
        {
          id: run,
          results: [result],
        },
      ] = await server.post(
        'text',
        history(2, () => ({
          testbed: '=A1',
          job_url: 'javascript:alert(1)',
          metadata: { [MARKUP]: MARKUP },
          results: [timed(MARKUP, samples(1, 20), { params: { '<b>': '</b>' }, tags: ['<i>'] })],
        })),
      );
      for (const path of ['', `/runs/${run}`, `/results/${result.id}`, `/series/${result.series}`]) {
        await page.visit(`/projects/text${path}`);
        await page.shows(MARKUP);
        assert.equal(await page.locator('main img, main b, main i, a[href^=javascript]').count(), 0);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      }
      assert.match(String(await saved(page, page.button('Save History as CSV'))), /,'=A1,/);
    },
    { viewport: PHONE },
  );

  await test('a parameter of 19 digits is shown as it was posted', async (page) => {
    const seed = '1234567890123456789';
    const body = `{"results": [{"benchmark": "hash", "params": {"seed": ${seed}}, "samples_ms": [1]}]}`;
    const { results } = await server.call('POST', 'projects/long/runs', body);
    for (const path of ['', `/results/${results[0].id}`]) {
      await page.visit(`/projects/long${path}`);
      await page.shows(`seed=${seed}`);
    }
  });
});
