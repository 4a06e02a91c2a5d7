// Settings: the benchmarks that were muted or archived, and bringing them back.
import { getList } from '../../api.js';
import { distinct, grouped } from '../../collections.js';
import { canWrite, seriesUrl } from '../../context.js';
import { h } from '../../dom.js';
import { hardwareName } from '../../format.js';
import { pageUrl } from '../../router.js';
import { nameLink } from '../../ui/labels.js';
import { card, nothingHere } from '../../ui/layout.js';
import { table } from '../../ui/table.js';
import { rowKey } from '../histories.js';
import { archiveButton, muteButton } from '../manage.js';

/** @param {Api.BenchmarkSetting[]} muted */
const mutedTable = (muted) =>
  table(
    'muted',
    'Muted benchmarks',
    [
      { label: 'Benchmark', kind: 'wrap', cell: ({ benchmark }) => benchmark },
      { label: 'By whom', cell: ({ benchmark }) => h('a', { href: pageUrl('activity', { benchmark }) }, 'Activity') },
      { label: 'Actions', kind: 'number', cell: ({ benchmark }) => canWrite() && muteButton(benchmark, false) },
    ],
    muted,
  );

/** @param {Api.Series[]} archived */
const archivedTable = (archived) =>
  table(
    'archived',
    'Archived benchmarks',
    [
      { label: 'Benchmark', kind: 'wrap', cell: ([series]) => nameLink(series, seriesUrl(series.id)) },
      { label: 'Testbed', cell: ([{ testbed }]) => testbed },
      { label: 'Hardware', kind: 'wrap', cell: (kin) => distinct(kin.map(hardwareName)).join('; ') },
      { label: 'Actions', kind: 'number', cell: ([series]) => canWrite() && archiveButton(series) },
    ],
    [...grouped(archived, rowKey).values()],
  );

/** @type {import('../settings.js').Section<[Api.BenchmarkSetting[], Api.Series[]]>} */
export const hiddenSection = {
  label: 'Muted and archived',
  load: () =>
    Promise.all([getList('benchmark-settings', 'settings'), getList('series', 'series', { archived: 'true' })]),
  render([settings, series]) {
    const archived = series.filter((each) => each.archived);
    const muted = settings.filter((setting) => setting.muted);
    return [
      card(
        'Muted',
        'Still measured and drawn, but never announced.',
        muted.length ? mutedTable(muted) : nothingHere('None. Mute a benchmark from its own page.'),
      ),
      card(
        'Archived',
        'Out of the lists, with their history kept.',
        archived.length ? archivedTable(archived) : nothingHere('None. Archive a benchmark from its own page.'),
      ),
    ];
  },
};
