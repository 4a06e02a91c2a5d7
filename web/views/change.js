// One change, with the means to triage it in place and to find its commit.
import { stepPicture } from '../charts/sparkline.js';
import { branchParam, canWrite, seriesUrl } from '../context.js';
import { fill, h, joined } from '../dom.js';
import { counted, formatCount, formatValue, metricName, plainText, shortened } from '../format.js';
import { noteState, pageUrl, param, projectName } from '../router.js';
import { actionButton, copyable } from '../ui/actions.js';
import { activityPanel } from '../ui/activity.js';
import { repositoryUrl } from '../ui/commits.js';
import { age, chip, commitLink, nameLink, outsideLink, ratioLabel, toneOf } from '../ui/labels.js';
import { destinationFlags } from '../ui/layout.js';
import { muteButton } from './manage.js';
import { hasUnsavedNote, noteForm, triage } from './triage.js';

const DIFFERENCES_NAMED = 3;

/** @param {Api.Change} change */
const bisectPanel = (change) => [
  h('p.subtle', null, 'To find the commit that caused it, run this in your checkout:'),
  copyable(`tailmark bisect --change ${change.id} ${destinationFlags(projectName())}`),
  h('p.subtle', null, 'With no tailmark.ini, add --build SCRIPT, and -- COMMAND, --suite FILE or --harness CMD.'),
];

/** Buttons that each open a panel below the change. @param {Api.Change} change */
function panelsOf(change) {
  const holder = h('div.panel');
  const panels = [
    ...(canWrite() ? [{ label: 'Note', draw: noteForm }] : []),
    ...(change.triaged ? [{ label: 'Activity', draw: () => activityPanel({ change: change.id }) }] : []),
    ...(change.commit && change.previous_commit ? [{ label: 'Bisect', draw: bisectPanel }] : []),
  ].map(({ label, draw }) => {
    const id = `${label.toLowerCase()}-${change.id}`;
    return { id, draw, button: h('button.button.small', { id, onclick: () => toggle(id) }, label) };
  });
  /** @param {string | null} open */
  function show(open) {
    panels.forEach(({ id, button }) => button.setAttribute('aria-expanded', String(id === open)));
    fill(holder, panels.find(({ id }) => id === open)?.draw(change));
  }
  /** @param {string} id */
  function toggle(id) {
    const open = document.getElementById(id)?.getAttribute('aria-expanded') === 'true' ? null : id;
    noteState({ panel: open });
    show(open);
    holder.querySelector('input')?.focus();
  }
  show(hasUnsavedNote(change) ? `note-${change.id}` : param('panel'));
  return { buttons: panels.map(({ button }) => button), holder };
}

/** @param {Api.Change} change @param {boolean} isSuite */
function triageButtons(change, isSuite) {
  /** @param {string} label @param {string} state */
  const button = (label, state) => actionButton(label, () => triage([change], state), 'small');
  if (change.state !== 'open') return button('Reopen', 'open');
  if (change.kind === 'improvement') return button('Dismiss', 'dismissed');
  return [
    button('Accept', 'accepted'),
    button('Dismiss', 'dismissed'),
    button('Fixed', 'fixed'),
    !isSuite && muteButton(change.benchmark),
  ];
}

/** @param {Api.Difference[]} differences */
function differencesLine(differences) {
  const named = differences
    .slice(0, DIFFERENCES_NAMED)
    .map(
      ({ name, before, after }) => `${name} ${shortened(plainText(before), 40)} → ${shortened(plainText(after), 40)}`,
    );
  const more = differences.length - named.length;
  return named.length > 0 && h('p.subtle', null, `Also changed: ${named.join('; ')}`, more > 0 && `; and ${more} more`);
}

/** A link to the benchmarks that took a step together. @param {Api.Change} change */
const suiteLink = ({ suite, branch }) =>
  suite &&
  h(
    'a',
    { href: pageUrl('', { branch: branchParam(branch), suite: suite.id }) },
    `${counted(suite.benchmarks, 'benchmark')} of the suite`,
  );

/** With `asSuite`, a part of a suite's step stands for all of it.
 * @param {Api.Change} change @param {{withCommit?: boolean, asSuite?: boolean}} [options] */
export function changeItem(change, { withCommit = false, asSuite = false } = {}) {
  const { unit, cpus, unmeasured } = change;
  const suite = asSuite ? change.suite : undefined;
  const panels = panelsOf(change);
  return h(
    'li.item',
    null,
    h(
      'div.lead',
      null,
      ratioLabel((suite ?? change).ratio, change.direction),
      change.picture && stepPicture(change.picture, toneOf(change.direction)),
    ),
    h(
      'div.story',
      null,
      suite
        ? h('span.name', null, suiteLink(change))
        : nameLink(change, seriesUrl(change.series, change.branch, change.result)),
      change.state !== 'open' && chip(change.state),
      change.kind === 'history' && chip('history'),
      !change.confirmed && chip('not yet confirmed'),
      h(
        'p.subtle',
        null,
        joined([
          suite
            ? `${metricName(change.metric)} moved together`
            : `${change.statistic} ${formatValue(change.before, unit)} → ${formatValue(change.after, unit)}`,
          suite && suite.came_back > 0 && `${formatCount(suite.came_back)} came back`,
          !suite && change.suite && ['triaged as one of ', suiteLink(change)],
          withCommit && commitLink(change.commit),
          change.testbed,
          cpus.length > 1 && h('span', { title: cpus.join('\n') }, `${cpus.length} CPU models`),
          Boolean(unmeasured) && [
            outsideLink(
              repositoryUrl('compare', change.previous_commit ?? '', change.commit ?? ''),
              counted(unmeasured ?? 0, 'unmeasured commit'),
            ),
            ' since ',
            commitLink(change.previous_commit),
          ],
        ]),
      ),
      differencesLine(change.differences ?? []),
      (change.note || change.link) &&
        h('p.note', null, joined([change.note, change.link && outsideLink(change.link, 'Link')])),
      change.triaged &&
        h('p.subtle', null, joined([`Last changed by ${change.triaged.who ?? 'somebody'}`, age(change.triaged.time)])),
    ),
    h('div.buttons', null, canWrite() && triageButtons(change, Boolean(suite)), panels.buttons),
    panels.holder,
  );
}
