// Writes the manual's pictures, of the example suite as it measures here and of a generated history: `make screenshot`.
import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { drawn, openPage, startBrowser } from './browser.mjs';
import { pipeline } from './data.mjs';
import { ADMIN, BUILD, startServer } from './server.mjs';

const WIDTH = 1280;

/** From the top of the page to the end of a card. */
async function shoot(page, card, path) {
  const { y, height } = await page.locator(card).boundingBox();
  await page.screenshot({ path, clip: { x: 0, y: 0, width: WIDTH, height: y + height + 16 } });
}

const server = await startServer();
let browser;
try {
  const env = { TAILMARK_SERVER: server.url, TAILMARK_TOKEN: ADMIN, TAILMARK_PROJECT: 'examples' };
  const suite = ['suite', join(BUILD, 'examples/cache'), '--repeats', '1000', '--profile'];
  for (let run = 0; run < 2; run++) execFileSync(join(BUILD, 'tailmark'), suite, { env, cwd: tmpdir() });
  const [{ id }] = (await server.get('projects/examples/runs')).runs;
  const [first] = await server.post('generated-example', pipeline());

  browser = await startBrowser();
  const page = await openPage(browser, server, { viewport: { width: WIDTH, height: 1600 }, deviceScaleFactor: 1.5 });
  await page.visit(`/projects/examples/results/${id + 1}`);
  await page.locator('.flame').getByText('evict_oldest').last().waitFor();
  await shoot(page, '#profile', process.argv[2]);
  await page.visit(`/projects/generated-example/series/${first.results[0].series}`);
  await drawn(page, 'heatmap');
  await shoot(page, '#heatmap', process.argv[3]);
} finally {
  await browser?.close();
  await server.stop();
}
