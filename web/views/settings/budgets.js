// Settings: budgets, each a limit on a percentile, a frame rate to hold or a share of calls that may fail.
import { getList, send } from '../../api.js';
import { canWrite } from '../../context.js';
import { SCALES, formatValue } from '../../format.js';
import { done, form, removeButton } from '../../ui/actions.js';
import { asOptions, field, input, select } from '../../ui/controls.js';
import { NO_ALERTS } from '../../ui/labels.js';
import { card, nothingHere, padded } from '../../ui/layout.js';
import { table } from '../../ui/table.js';

const TIME_SCALES = SCALES.get('ns') ?? [];

/** @type {Column<Api.Budget>[]} */
const COLUMNS = [
  { label: 'Benchmark', kind: 'wrap', cell: ({ benchmark }) => benchmark },
  { label: 'Percentile', cell: ({ percentile, failed_percent: failed }) => failed == null && `p${percentile}` },
  {
    label: 'Must hold',
    cell: ({ limit, fps, metric, failed_percent: failed }) =>
      failed != null
        ? `at most ${failed}% of calls fail`
        : fps
          ? `at least ${formatValue(fps, 'fps')}`
          : `at most ${!metric || metric === 'time' ? `${formatValue(limit, 'ns')} a call` : `${limit} ${metric}`}`,
  },
  {
    label: 'Actions',
    kind: 'number',
    cell: ({ id, benchmark }) =>
      canWrite() &&
      removeButton('Remove', 'Remove this budget?', `${benchmark} will not be held to it.`, `budgets/${id}`),
  },
];

const budgetForm = () =>
  form(
    [
      field('Benchmark or pattern', input('benchmark', { required: true, placeholder: 'decode*' })),
      field(
        'Percentile',
        input('percentile', { type: 'number', required: true, value: 99, min: 0, max: 100, step: 'any' }),
      ),
      field(
        'Limit',
        input('limit', { 'data-sent-as': 'fps failed_percent', type: 'number', required: true, min: 0, step: 'any' }),
      ),
      field(
        'Unit',
        select(asOptions([...TIME_SCALES.map(({ label }) => label), 'fps', '% failed']), 'ms', { name: 'unit' }),
      ),
    ],
    'Add budget',
    async ({ benchmark, percentile, limit, unit }) => {
      const scale = TIME_SCALES.find(({ label }) => label === unit);
      const bound = scale
        ? { limit: Number((Number(limit) * scale.factor).toPrecision(15)) }
        : { [unit === 'fps' ? 'fps' : 'failed_percent']: Number(limit) };
      await send('POST', 'budgets', { benchmark, percentile: Number(percentile), ...bound });
      await done('Budget added.');
    },
  );

/** @type {import('../settings.js').Section<Api.Budget[]>} */
export const budgetsSection = {
  label: 'Budgets',
  load: () => getList('budgets', 'budgets'),
  render: (budgets) => [
    card(
      'Budgets',
      `A missed budget shows on the project’s page and fails the CI gate. ` +
        `On a tracked branch it raises an alert. ${NO_ALERTS}`,
      budgets.length ? table('budgets', 'Budgets', COLUMNS, budgets) : nothingHere('No budgets yet.'),
    ),
    canWrite() &&
      card(
        'New budget',
        'To hold 30 fps with 1% of frames allowed to be late: percentile 99, limit 30 fps.',
        padded(budgetForm()),
      ),
  ],
};
