// Nothing that one person types or saves is lost to a redraw, to another person, or to a double click.
import assert from 'node:assert/strict';
import { assertAccessible, withServer } from './browser.mjs';
import { history, seeded, timed } from './data.mjs';

const press = (part, name) => part.getByRole('button', { name, exact: true }).click();

await withServer([], async (server, test) => {
  const { samples } = seeded(1);
  const steps = history(20, (index) => ({
    results: ['alpha', 'beta', 'gamma'].map((name, at) => timed(name, samples(index < 12 ? 1 : 5 - at, 5))),
  }));
  const itemOf = (page, benchmark) => page.locator('#attention .item', { hasText: benchmark });

  /** Opens a new project with a change in each benchmark. Gives a reader and a writer of changes by benchmark. */
  async function openChanges(page, project) {
    await server.post(project, steps, 10);
    await page.visit(`/projects/${project}`);
    const read = async (name) => (await server.get(`projects/${project}/changes?benchmark=${name}`)).changes[0];
    const write = async (name, body) =>
      server.call('PATCH', `projects/${project}/changes/${(await read(name)).id}`, body);
    return { read, write };
  }

  async function typeNote(page, benchmark, text) {
    await press(itemOf(page, benchmark), 'Note');
    await itemOf(page, benchmark).getByLabel('Note').fill(text);
  }

  await test('a typed note outlives other rows’ actions and muting, and is saved with a dismissal', async (page) => {
    const { read } = await openChanges(page, 'typing');
    await typeNote(page, 'alpha', 'a noisy host');
    await typeNote(page, 'gamma', 'ask Kim');
    await press(itemOf(page, 'beta'), 'Accept');
    await page.shows('1 change accepted');
    await press(itemOf(page, 'alpha'), 'Dismiss');
    await page.shows('1 change dismissed');
    assert.equal((await read('alpha')).note, 'a noisy host');
    await press(itemOf(page, 'gamma'), 'Mute');
    await page.shows('Unsaved note on gamma');
    await assertAccessible(page);
    await page.press('Save note');
    await page.shows('Note saved');
    assert.equal((await read('gamma')).note, 'ask Kim');
  });

  await test(
    'a save leaves another person’s fields alone, and shows their text before it replaces it',
    async (page) => {
      const { read, write } = await openChanges(page, 'sharing');
      await typeNote(page, 'alpha', 'mine');
      await write('alpha', { note: 'theirs', link: 'https://example.org/1' });
      await page.press('Save note');
      await page.locator('.problem', { hasText: '“theirs”' }).waitFor();
      assert.equal((await read('alpha')).note, 'theirs');
      await page.press('Save note');
      await page.shows('Note saved');
      const { note, link } = await read('alpha');
      assert.deepEqual([note, link], ['mine', 'https://example.org/1']);

      await typeNote(page, 'beta', 'noise');
      await write('beta', { state: 'accepted' });
      await press(itemOf(page, 'beta'), 'Dismiss');
      await page.locator('.problem', { hasText: 'marked accepted' }).waitFor();
      assert.equal(await page.getByRole('textbox', { name: 'Note' }).inputValue(), 'noise');
      assert.equal((await read('beta')).state, 'accepted');
    },
    { refusals: [409] },
  );

  await test('the second half of a double click does nothing', async (page) => {
    const { read } = await openChanges(page, 'clicking');
    const writes = [];
    page.on('request', (request) => request.method() !== 'GET' && writes.push(request.url()));
    for (const [benchmark, label, outcome] of [
      ['alpha', 'Dismiss', '1 change dismissed'],
      ['beta', 'Mute', 'beta is muted'],
    ]) {
      await press(itemOf(page, benchmark), label);
      await page.shows(outcome);
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    }
    assert.equal((await read('gamma')).state, 'open');
    assert.equal(writes.length, 2);
  });

  await test('Save sends only the settings that were touched', async (page) => {
    await server.post('settings', steps.slice(0, 1));
    await page.visit('/projects/settings/settings');
    await page.getByLabel('Other tracked branches').fill('release/*, lts');
    await server.call('PATCH', 'projects/settings', { repository_url: 'https://example.org/r' });
    await page.press('Save');
    await page.shows('Saved.');
    await server.post('settings', [{ ...steps[1], git: { default_branch: 'trunk' } }]);
    const project = await server.get('projects/settings');
    assert.deepEqual(
      [project.default_branch, project.tracked_branches, project.repository_url],
      ['trunk', ['release/*', 'lts'], 'https://example.org/r'],
    );

    await page.visit('/projects/settings/settings?section=retention');
    await page.getByLabel('Days to keep samples').fill('900');
    await page.press('Preview…');
    await page.getByRole('dialog').waitFor();
    await server.call('PUT', 'projects/settings/retention', { branch_days: 800 });
    await page.press('Apply these rules');
    await page.shows('Retention saved');
    assert.deepEqual(await server.get('projects/settings/retention'), { branch_days: 800, sample_days: 900 });
  });

  await test(
    "Save replaces another admin's tracked branches only once they have been shown",
    async (page) => {
      await server.post('rivals', steps.slice(0, 1));
      await page.visit('/projects/rivals/settings');
      await page.getByLabel('Other tracked branches').fill('mine');
      await server.call('PATCH', 'projects/rivals', { tracked_branches: ['theirs', 'too'] });
      await page.press('Save');
      await page.shows("changed meanwhile to 'theirs too'");
      assert.deepEqual((await server.get('projects/rivals')).tracked_branches, ['theirs', 'too']);
      await page.press('Save');
      await page.shows('Saved.');
      assert.deepEqual((await server.get('projects/rivals')).tracked_branches, ['mine']);
    },
    { refusals: [409] },
  );

  await test('a default branch with no runs is questioned, and the old one stays until released', async (page) => {
    await server.post('branches', steps.slice(0, 2));
    await server.call('PUT', 'projects/branches/retention', { branch_days: 1 });
    await page.visit('/projects/branches/settings');
    await page.getByLabel('Default branch').fill('mian');
    await page.press('Save');
    await page.shows('This branch has no runs');
    assert.equal((await server.get('projects/branches')).default_branch, 'main');
    await page.press('Make it the default');
    await page.shows('Saved.');
    await page.link('Retention').click();
    await page.press('Release…');
    assert.match(await page.getByRole('dialog').textContent(), /Runs deleted2, from main/);
    await assertAccessible(page);
    await page.press('Release');
    await page.shows('Released.');
    assert.deepEqual((await server.get('projects/branches')).protected_branches, []);
  });

  await test(
    'a rename to a name in use asks, and says that it merged',
    async (page) => {
      const runs = history(2, (index) => ({ results: [timed(index ? 'new' : 'old', samples(1, 5))] }));
      const [first] = await server.post('merging', runs);
      await page.visit(`/projects/merging/series/${first.results[0].series}`);
      await page.press('Rename…');
      await page.getByLabel('New name').fill('new');
      await page.press('Rename');
      await page.shows('Merge two benchmarks for good?');
      assert.equal((await server.get('projects/merging/series')).series.length, 2);
      await page.press('Merge');
      await page.shows('Merged old into new.');
      assert.equal((await server.get('projects/merging/series')).series.length, 1);
    },
    { refusals: [409] },
  );
});
