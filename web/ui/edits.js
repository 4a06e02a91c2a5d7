// Forms that edit what is stored. They save only the fields that were changed, so that they undo nobody else's work.
import { form } from './actions.js';

/** @typedef {string | boolean} Value */
/** What has been entered and not saved, by field, with what was stored when the editing began. It can outlive its form.
 * @typedef {Map<string, {value: Value, was: unknown}>} Draft */

/** @param {HTMLInputElement} control */
const valueOf = (control) => (control.type === 'checkbox' ? control.checked : control.value);

/** @param {Draft} draft @returns {Record<string, Value>} */
export const editsOf = (draft) =>
  Object.fromEntries([...draft].map(([name, { value }]) => [name, typeof value === 'string' ? value.trim() : value]));

/** @param {Child} fields showing what is stored @param {string} submitLabel
 * @param {(edits: Record<string, Value>) => unknown} submit
 * @param {{draft?: Draft, stored?: Record<string, any>, otherButtons?: Child}} [options] */
export function editForm(fields, submitLabel, submit, { draft = new Map(), stored = {}, otherButtons } = {}) {
  const element = form(fields, submitLabel, () => submit(editsOf(draft)), otherButtons);
  for (const control of element.querySelectorAll('input')) {
    const { name } = control;
    const shown = valueOf(control);
    const entered = draft.get(name)?.value;
    if (typeof entered === 'string') control.value = entered;
    else if (entered !== undefined) control.checked = entered;
    control.addEventListener('input', () => {
      const value = valueOf(control);
      if (value === shown) draft.delete(name);
      else draft.set(name, { was: stored[name], ...draft.get(name), value });
    });
  }
  element.toggleAttribute('data-edited', draft.size > 0);
  return element;
}
