// Settings: retention, which shows what it would remove before it is set.
import { apiUrl, get, request, send } from '../../api.js';
import { context } from '../../context.js';
import { h } from '../../dom.js';
import { branchName, counted, formatCount, shortened } from '../../format.js';
import { actionButton, ask, done } from '../../ui/actions.js';
import { field, input } from '../../ui/controls.js';
import { editForm } from '../../ui/edits.js';
import { card, facts, padded } from '../../ui/layout.js';
import { table } from '../../ui/table.js';

/** @param {string} name @param {Api.Figure} value */
const days = (name, value) => input(name, { type: 'number', min: 1, step: 1, value, placeholder: 'Keep for ever' });

/** @param {Api.Figure} count */
const keptFor = (count) => (count ? `for ${counted(count, 'day')}` : 'for ever');

/** @param {number} count @param {string[]} branches */
const runsOf = (count, branches) =>
  count ? `${formatCount(count)}, from ${shortened(branches.map(branchName).join(', '), 400)}` : 'none';

/** @param {object} edits to the rules as they are now @param {string} title @param {string} submitLabel
 * @param {string} outcome */
async function preview(edits, title, submitLabel, outcome) {
  const rules = { ...(await request(apiUrl('retention'))), ...edits };
  /** @type {{runs: number, results: number, samples: number, profiles: number, branches: string[],
   *   thinned_runs: number, thinned_branches: string[]}} */
  const loss = await send('POST', 'retention/preview', rules);
  ask(
    title,
    facts([
      ['Untracked branches are kept', keptFor(rules.branch_days)],
      ['Samples are kept', keptFor(rules.sample_days)],
      ['Runs deleted', runsOf(loss.runs, loss.branches)],
      ['Results deleted', loss.results > 0 && formatCount(loss.results)],
      ['Runs that lose their samples', runsOf(loss.thinned_runs, loss.thinned_branches)],
      ['Samples', formatCount(loss.samples)],
      ['Profiles', loss.profiles > 0 && formatCount(loss.profiles)],
    ]),
    submitLabel,
    async () => {
      await send('PATCH', 'retention', edits);
      await done(outcome);
    },
  );
}

/** @param {Record<string, unknown>} edits */
const previewRules = (edits) =>
  preview(
    Object.fromEntries(Object.entries(edits).map(([name, value]) => [name, Number(value) || null])),
    'What these rules would remove now',
    'Apply these rules',
    'Retention saved.',
  );

/** @param {string} branch */
const releaseButton = (branch) =>
  actionButton(
    'Release…',
    () =>
      preview(
        { release: [branch] },
        `What would be removed now without protection for ${shortened(branch, 60)}`,
        'Release',
        'Released.',
      ),
    'small.danger',
  );

/** @param {string[]} branches */
const protectedCard = (branches) =>
  branches.length > 0 &&
  card(
    'Protected branches',
    'These were once the default or tracked, so their runs stay until you release them.',
    table(
      'protected',
      'Protected branches',
      [
        { label: 'Branch', kind: 'wrap', cell: ({ name }) => name },
        { label: 'Actions', kind: 'number', cell: ({ name }) => releaseButton(name) },
      ],
      branches.map((name) => ({ name })),
    ),
  );

/** @type {import('../settings.js').Section<Api.Retention>} */
export const retentionSection = {
  label: 'Retention',
  adminOnly: true,
  load: () => get('retention'),
  render: (rules) => [
    card(
      'Retention',
      'Everything is kept unless you set a rule. What a rule removes is gone for good.',
      padded(
        h(
          'div.stacked',
          null,
          editForm(
            [
              field(
                'Days to keep runs of untracked branches',
                days('branch_days', rules.branch_days),
                'Runs of the default branch and of tracked and protected branches always stay.',
              ),
              field(
                'Days to keep samples',
                days('sample_days', rules.sample_days),
                'Older results keep their percentiles, and lose their histograms and their place in the heat map.',
              ),
            ],
            'Preview…',
            previewRules,
          ),
        ),
      ),
    ),
    protectedCard(context.project?.protected_branches ?? []),
  ],
};
