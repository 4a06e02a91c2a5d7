// Form fields, and controls whose state lives in the URL.
import { branchParam, context } from '../context.js';
import { distinct } from '../collections.js';
import { h } from '../dom.js';
import { branchName } from '../format.js';
import { listWith, noteState, param, paramList, setState } from '../router.js';

/** @typedef {[value: string, label: string][]} Options */

/** @param {string} label @param {Element} control @param {string} [hint] */
export const field = (label, control, hint) =>
  h('div.field', null, h('label', null, h('span', null, label), control), hint && h('small', null, hint));

/** @param {string} name @param {import('../dom.js').Attributes} [attributes] */
export const input = (name, attributes) =>
  h('input', { name, id: `field-${name}`, autocomplete: 'off', spellcheck: 'false', ...attributes });

/** @param {Options} options @param {string | null} chosen @param {import('../dom.js').Attributes} attributes */
export const select = (options, chosen, attributes) =>
  h(
    'select',
    attributes,
    options.map(([value, label]) => h('option', { value, selected: value === chosen }, label)),
  );

/** @param {Child} label @param {import('../dom.js').Attributes} attributes */
export const checkbox = (label, attributes) =>
  h('label.check', null, h('input', { type: 'checkbox', ...attributes }), label);

/** @param {string[]} values @returns {Options} */
export const asOptions = (values) => values.map((value) => [value, value]);

/** @param {string} label @param {Element} control */
export const labelled = (label, control) => h('label.labelled', null, h('span', null, label), control);

/** A drop-down list for one name in the URL. @param {string} name @param {string} label @param {Options} options
 * @param {import('../router.js').Query} [reset] other state that a new choice makes meaningless */
export function stateSelect(name, label, options, reset) {
  const chosen = param(name);
  const isUnlisted = chosen && !options.some(([value]) => value === chosen);
  return labelled(
    label,
    select(isUnlisted ? [...options, [chosen, chosen]] : options, chosen, {
      id: `state-${name}`,
      onchange: (event) => setState({ ...reset, [name]: event.target.value }),
    }),
  );
}

/** Buttons side by side for one name in the URL; the first is the default.
 * @param {string} name @param {string} label @param {Options} options
 * @param {string | null} [inEffect] the choice to show, where the data decides what the URL leaves open */
export function stateSwitch(name, label, options, inEffect = param(name)) {
  const chosen = options.find(([value]) => value === inEffect) ?? options[0];
  return h(
    'div.switch',
    { role: 'group', 'aria-label': label },
    options.map(([value, text]) =>
      h(
        'button',
        {
          id: `state-${name}-${value}`,
          'aria-pressed': String(value === chosen[0]),
          onclick: () => setState({ [name]: value }),
        },
        text,
      ),
    ),
  );
}

/** @param {Api.Branch[]} branches @param {string} shown @param {import('../router.js').Query} reset */
export function branchSelect(branches, shown, reset) {
  const names = distinct([context.project?.default_branch ?? shown, shown, ...branches.map(({ name }) => name)]);
  // Leaving a branch that was shown for want of results on the default one must name the default one.
  const wasChosen = Boolean(param('branch')) || !branchParam(shown);
  return labelled(
    'Branch',
    select(
      names.map((name) => [name, branchName(name)]),
      shown,
      {
        id: 'state-branch',
        onchange: ({ target }) => setState({ ...reset, branch: wasChosen ? branchParam(target.value) : target.value }),
      },
    ),
  );
}

/** A part that is built when first opened. @param {string} id @param {Child} summary @param {() => Child} content */
export function fold(id, summary, content) {
  const open = paramList('open').includes(id);
  const details = h(
    'details.fold',
    { open },
    h('summary', { id: `fold-${id}` }, summary),
    open && h('div', null, content()),
  );
  details.addEventListener('toggle', () => {
    if (!details.isConnected) return;
    if (details.children.length === 1) details.append(h('div', null, content()));
    noteState(listWith('open', id, details.open));
  });
  return details;
}
