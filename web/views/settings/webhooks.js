// Settings: the webhooks that announce changes, missed budgets, failures and silence.
import { getList, send } from '../../api.js';
import { h } from '../../dom.js';
import { formatCount } from '../../format.js';
import { redraw } from '../../router.js';
import { actionButton, done, form, removeButton, showSecret } from '../../ui/actions.js';
import { field, input, select } from '../../ui/controls.js';
import { status } from '../../ui/labels.js';
import { card, nothingHere, padded } from '../../ui/layout.js';
import { table } from '../../ui/table.js';

const DELIVERY_WAIT_MS = 1000;

/** @param {Api.Webhook} webhook */
function lastDelivery({ last_status: answer, last_error: error }) {
  if (error) return [status('bad', 'cross', 'Failed'), h('small', null, error)];
  return answer ? status('good', 'check', `Answered ${answer}`) : h('span.subtle', null, 'None yet');
}

/** Waits a little for the delivery, so that the table shows how it went. @param {number} id */
async function sendTest(id) {
  await send('POST', `webhooks/${id}/test`);
  await new Promise((resolve) => setTimeout(resolve, DELIVERY_WAIT_MS));
  await done('A test message was queued.');
}

/** @type {Column<Api.Webhook>[]} */
const COLUMNS = [
  { label: 'Address', kind: 'wrap', cell: ({ url }) => url },
  { label: 'Form', cell: ({ format }) => (format === 'slack' ? 'Slack' : 'JSON') },
  { label: 'Last delivery', kind: 'wrap', cell: lastDelivery },
  { label: 'Waiting', kind: 'number', cell: ({ pending }) => formatCount(pending) },
  {
    label: 'Actions',
    kind: 'number',
    cell: ({ id }) => [
      actionButton('Send a test', () => sendTest(id), 'small'),
      ' ',
      removeButton('Remove', 'Remove this webhook?', 'Messages that still wait for it are dropped.', `webhooks/${id}`),
    ],
  },
];

const webhookForm = () =>
  form(
    [
      field('Address', input('url', { type: 'url', required: true, placeholder: 'https://' })),
      field(
        'Form',
        select(
          [
            ['json', 'JSON'],
            ['slack', 'Slack'],
          ],
          'json',
          { name: 'format' },
        ),
      ),
    ],
    'Add webhook',
    async (values) => {
      const { secret } = await send('POST', 'webhooks', values);
      await redraw();
      showSecret('The secret that signs its messages', secret);
    },
  );

/** @type {import('../settings.js').Section<Api.Webhook[]>} */
export const webhooksSection = {
  label: 'Webhooks',
  adminOnly: true,
  load: () => getList('webhooks', 'webhooks'),
  render: (webhooks) => [
    card(
      'Webhooks',
      'Each is told once of every change, missed budget, failure and silence.',
      webhooks.length ? table('webhooks', 'Webhooks', COLUMNS, webhooks) : nothingHere('No webhooks yet.'),
    ),
    card('New webhook', null, padded(webhookForm())),
  ],
};
