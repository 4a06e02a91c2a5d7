// Settings: retention, which shows what it would remove before it is set.
import { get, send } from '../../api.js';
import { h } from '../../dom.js';
import { branchName, formatCount, shortened } from '../../format.js';
import { ask, done, form } from '../../ui/actions.js';
import { field, input } from '../../ui/controls.js';
import { card, facts, padded } from '../../ui/layout.js';

/** @param {string} name @param {Api.Figure} value */
const days = (name, value) => input(name, { type: 'number', min: 1, step: 1, value, placeholder: 'Keep for ever' });

/** @param {Record<string, string>} values */
async function preview(values) {
  const rules = { branch_days: Number(values.branch_days) || null, sample_days: Number(values.sample_days) || null };
  /** @type {{runs: number, results: number, samples: number, branches: string[]}} */
  const loss = await send('POST', 'retention/preview', rules);
  ask(
    'What these rules would remove now',
    facts([
      ['Runs', formatCount(loss.runs)],
      ['Results', formatCount(loss.results)],
      ['Samples', formatCount(loss.samples)],
      ['From branches', shortened(loss.branches.map(branchName).join(', '), 400) || 'none'],
    ]),
    'Apply these rules',
    async () => {
      await send('PUT', 'retention', rules);
      await done('Retention saved.');
    },
  );
}

/** @type {import('../settings.js').Section<Api.Retention>} */
export const retentionSection = {
  label: 'Retention',
  adminOnly: true,
  load: () => get('retention'),
  render: (rules) =>
    card(
      'Retention',
      'Everything is kept unless you set a rule. What a rule removes is gone for good.',
      padded(
        h(
          'div.stacked',
          null,
          form(
            [
              field(
                'Days to keep runs of untracked branches',
                days('branch_days', rules.branch_days),
                'Runs of the default branch and of tracked branches always stay.',
              ),
              field(
                'Days to keep samples',
                days('sample_days', rules.sample_days),
                'Older results keep their percentiles, and lose their histograms and their place in the heat map.',
              ),
            ],
            'Preview…',
            preview,
          ),
        ),
      ),
    ),
};
