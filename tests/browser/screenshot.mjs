// Writes the README's screenshot, of a generated history: `make screenshot`.
import { drawn, openPage, startBrowser } from './browser.mjs';
import { pipeline } from './data.mjs';
import { startServer } from './server.mjs';

const [server, browser] = await Promise.all([startServer(), startBrowser()]);
try {
  const [first] = await server.post('generated-example', pipeline());
  const page = await openPage(browser, server, { viewport: { width: 1280, height: 860 }, deviceScaleFactor: 1.5 });
  await page.visit(`/projects/generated-example/series/${first.results[0].series}`);
  await drawn(page, 'heatmap');
  const { y, height } = await page.locator('#heatmap').boundingBox();
  await page.screenshot({
    path: process.argv[2],
    fullPage: true,
    clip: { x: 0, y: 0, width: 1280, height: y + height + 16 },
  });
} finally {
  await browser.close();
  await server.stop();
}
