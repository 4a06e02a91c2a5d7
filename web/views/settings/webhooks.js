// Settings: the webhooks that announce changes, missed budgets, failures and silence.
import { apiUrl, getList, request, send } from '../../api.js';
import { fill, h } from '../../dom.js';
import { formatCount, formatTime } from '../../format.js';
import { whenShown } from '../../lifetime.js';
import { redraw } from '../../router.js';
import { actionButton, done, form, removeButton, showSecret } from '../../ui/actions.js';
import { field, input, select } from '../../ui/controls.js';
import { NO_ALERTS, status } from '../../ui/labels.js';
import { card, nothingHere, padded } from '../../ui/layout.js';
import { table } from '../../ui/table.js';

const WATCH_MS = 1000;

/** A success is not shown while a later message is under way. @param {Api.Webhook} webhook */
function lastDelivery({ last_status: answer, last_error: error, last_time: time, pending }) {
  const when = time && h('small', null, formatTime(time), error && pending > 0 && ', and will be tried again');
  if (error)
    return [status('bad', 'cross', answer ? `Failed with ${answer}` : 'Failed'), when, h('small', null, error)];
  if (pending) return h('span.subtle', null, 'Sending…');
  return answer ? [status('good', 'check', `Answered ${answer}`), when] : h('span.subtle', null, 'None yet');
}

/** @param {number} id */
async function sendTest(id) {
  await send('POST', `webhooks/${id}/test`);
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

/** Deliveries are no news of the project's, so this table watches them itself. @param {Api.Webhook[]} webhooks */
function liveTable(webhooks) {
  let shown = webhooks;
  const content = () =>
    shown.length ? table('webhooks', 'Webhooks', COLUMNS, shown) : nothingHere('No webhooks yet.');
  const holder = h('div', null, content());
  async function refresh() {
    if (document.hidden) return;
    // The page's own poll tells of a server that does not answer.
    const now = (await request(apiUrl('webhooks')).catch(() => null))?.webhooks;
    if (!now || JSON.stringify(now) === JSON.stringify(shown) || holder.querySelector(':active')) return;
    shown = now;
    fill(holder, content());
  }
  whenShown(() => {
    const timer = setInterval(refresh, WATCH_MS);
    return () => clearInterval(timer);
  });
  return holder;
}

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
  serverWide: true,
  load: () => getList('webhooks', 'webhooks'),
  render: (webhooks) => [
    card(
      'Webhooks',
      `Each is told once of a change, missed budget, failure or silence on a tracked branch. ${NO_ALERTS}`,
      liveTable(webhooks),
    ),
    card('New webhook', null, padded(webhookForm())),
  ],
};
