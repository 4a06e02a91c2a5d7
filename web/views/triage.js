// Setting a change's state, note and link. What is typed stays until it is saved or cancelled.
import { ApiError, get, send } from '../api.js';
import { fill, h } from '../dom.js';
import { counted, fullName } from '../format.js';
import { whenShown } from '../lifetime.js';
import { noteState, projectName, redraw } from '../router.js';
import { actionButton, done, messageOf } from '../ui/actions.js';
import { field, input } from '../ui/controls.js';
import { editForm, editsOf } from '../ui/edits.js';
import { padded } from '../ui/layout.js';

/** @typedef {import('../ui/edits.js').Draft} Draft */

/** By the change's id. @type {Map<number, {project: string, change: Api.Change, draft: Draft}>} */
const notes = new Map();

/** @param {Api.Change} change */
export const hasUnsavedNote = ({ id }) => Boolean(notes.get(id)?.draft.size);

/** @param {Api.Change} change */
const formOf = ({ id }) => document.getElementById(`note-form-${id}`);

/** Says what somebody else has stored. The user has then seen it, so their next save may replace it.
 * @param {Api.Change} change @param {Draft} draft */
async function describeConflict(change, draft) {
  const now = await get(`changes/${change.id}`);
  const said = now.state === change.state ? [] : [`This change has been marked ${now.state} meanwhile.`];
  for (const [name, edit] of draft) {
    if (edit.was === now[name]) continue;
    const theirs = now[name] ? `changed the ${name} to “${now[name]}”` : `removed the ${name}`;
    said.push(`Somebody else has ${theirs}. Yours is not saved: save again to replace theirs.`);
    edit.was = now[name];
  }
  return said.join(' ');
}

/** Sends what has been typed for a change, and any new state. @param {Api.Change} change @param {string} [state] */
async function save(change, state) {
  const draft = notes.get(change.id)?.draft ?? new Map();
  const edits = editsOf(draft);
  const was = { state: change.state, ...Object.fromEntries([...draft].map(([name, edit]) => [name, edit.was])) };
  try {
    const saved = await send('PATCH', `changes/${change.id}`, { ...edits, state, was });
    const latest = editsOf(draft); // typing may have gone on
    for (const [name, edit] of draft) {
      if (latest[name] === edits[name]) draft.delete(name);
      else if (name in edits) edit.was = saved[name];
    }
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 409) throw error;
    throw new Error((await describeConflict(change, draft)) || error.message, { cause: error });
  }
}

/** @param {Api.Change[]} changes @param {string} state */
export async function triage(changes, state) {
  for (const change of changes) {
    await save(change, state).catch(async (error) => {
      await redraw();
      const problem = formOf(change)?.querySelector('.problem');
      if (problem) fill(problem, messageOf(error));
      throw error;
    });
  }
  await done(`${counted(changes.length, 'change')} ${state === 'open' ? 'reopened' : state}.`, async () => {
    for (const change of changes) await send('PATCH', `changes/${change.id}`, { state: change.state, was: { state } });
  });
}

/** @param {Api.Change} change */
export function noteForm(change) {
  const { id } = change;
  const draft = notes.get(id)?.draft ?? new Map();
  notes.set(id, { project: projectName(), change, draft });
  const cancel = () => {
    draft.clear();
    noteState({ panel: null });
    return redraw();
  };
  const element = editForm(
    [
      field('Note', input('note', { id: `field-note-${id}`, value: change.note })),
      field(
        'Link',
        input('link', { id: `field-link-${id}`, value: change.link, type: 'url', placeholder: 'https://' }),
      ),
    ],
    'Save note',
    async () => {
      await save(change);
      noteState({ panel: null });
      await done('Note saved.');
    },
    { draft, stored: change, otherButtons: actionButton('Cancel', cancel) },
  );
  element.id = `note-form-${id}`;
  return element;
}

/** The notes being typed whose changes have left the page: muted, moved to another page, or closed by somebody else. */
export function strayNotes() {
  const holder = h('div');
  whenShown(() => {
    const strays = [...notes.values()].filter(
      ({ project, change }) => project === projectName() && hasUnsavedNote(change) && !formOf(change),
    );
    fill(
      holder,
      strays.map(({ change }) => [
        h('div.group-head', null, h('h3', null, `Unsaved note on ${fullName(change)}`)),
        padded(noteForm(change)),
      ]),
    );
  });
  return holder;
}
