// Housekeeping for one benchmark: muting, its smallest change, renaming, archiving and deleting.
import { ApiError, changeBenchmarkSetting, send } from '../api.js';
import { canWrite, isAdmin } from '../context.js';
import { h } from '../dom.js';
import { fullName, hardwareName, shortened } from '../format.js';
import { navigate, pageUrl } from '../router.js';
import { actionButton, ask, done, removeButton, toast } from '../ui/actions.js';
import { field, input } from '../ui/controls.js';
import { card, padded } from '../ui/layout.js';

/** @param {string} benchmark @param {boolean} [muted] */
export const muteButton = (benchmark, muted = true) =>
  actionButton(
    muted ? 'Mute' : 'Unmute',
    async () => {
      await changeBenchmarkSetting(benchmark, { muted });
      await done(`${shortened(benchmark, 60)} is ${muted ? 'muted' : 'no longer muted'}.`, () =>
        changeBenchmarkSetting(benchmark, { muted: !muted }),
      );
    },
    'small',
  );

/** Its other CPU models and versions go with it. @param {Api.Series} series */
export function archiveButton(series) {
  const set = (/** @type {boolean} */ archived) => send('PATCH', `series/${series.id}`, { archived, all_series: true });
  return actionButton(
    series.archived ? 'Restore' : 'Archive',
    async () => {
      await set(!series.archived);
      await done(`${shortened(fullName(series), 60)} is ${series.archived ? 'restored' : 'archived'}.`, () =>
        set(series.archived),
      );
    },
    'small',
  );
}

/** Asks before deleting for good. @param {string} path below the project @param {string} what
 * @param {string} then the page to go to afterwards */
export const deleteButton = (path, what, then) =>
  removeButton('Delete', `Delete ${what} for good?`, 'Its results and samples cannot be brought back.', path, () =>
    navigate(then, { replace: true }),
  );

/** Asks before it merges. @param {string} from @param {string} to @param {boolean} [merge] */
async function rename(from, to, merge) {
  try {
    await send('POST', 'renames', { from, to, merge });
  } catch (error) {
    if (!(error instanceof ApiError && error.message.startsWith('merge:'))) throw error;
    const consequence = `${to} is in use. The history of ${from} will join it, and take its settings.`;
    ask('Merge two benchmarks for good?', h('p', null, consequence), 'Merge', () => rename(from, to, true));
    return;
  }
  await navigate(pageUrl('', { q: to }));
  toast(merge ? `Merged ${shortened(from, 60)} into ${shortened(to, 60)}.` : 'Renamed.');
}

/** @param {Api.Series} series */
const renameButton = ({ benchmark }) =>
  actionButton(
    'Rename…',
    () =>
      ask(
        'Rename this benchmark',
        field(
          'New name',
          input('to', { value: benchmark, required: true }),
          'The history comes along, and jobs that still send the old name land in it. A name in use offers a merge.',
        ),
        'Rename',
        ({ to }) => rename(benchmark, to),
      ),
    'small',
  );

/** @param {Api.BenchmarkSetting} setting */
function smallestChangeButton({ benchmark, smallest_change: share }) {
  const percent = share ? Number((share * 100).toPrecision(6)) : null;
  return actionButton(
    `Smallest change${percent ? `: ${percent}%` : '…'}`,
    () =>
      ask(
        'Smallest change of interest',
        field(
          'Percent',
          input('percent', { type: 'number', min: 0, step: 'any', value: percent }),
          'Smaller changes are not reported and fail no build. Leave it empty for the default.',
        ),
        'Save',
        async (values) => {
          if (values.percent !== String(percent ?? '')) {
            await changeBenchmarkSetting(benchmark, { smallest_change: Number(values.percent) / 100 || null });
          }
          await done('Saved.');
        },
      ),
    'small',
  );
}

/** @param {Api.Series} series @param {Api.BenchmarkSetting} setting */
export const manageCard = (series, setting) =>
  canWrite() &&
  card(
    'Manage',
    'A muted benchmark raises no alerts. An archived one leaves the lists and keeps its history.',
    padded(
      h(
        'div.buttons',
        null,
        muteButton(series.benchmark, !setting.muted),
        smallestChangeButton(setting),
        renameButton(series),
        archiveButton(series),
        isAdmin() &&
          deleteButton(
            `series/${series.id}`,
            `its series on ${hardwareName(series)}${series.version ? `, version ${series.version},` : ''}`,
            pageUrl(''),
          ),
      ),
    ),
  );
