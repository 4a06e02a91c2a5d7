// Builds elements. Text only ever enters as text nodes and attribute values.
import { passFocus } from './focus.js';

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Element} parent @param {Child} child */
export function append(parent, child) {
  if (Array.isArray(child)) child.forEach((each) => append(parent, each));
  else if (child instanceof Node) parent.append(child);
  else if (child != null && typeof child !== 'boolean') parent.append(String(child));
}

/** @template {Element} E @param {E} element @param {Attributes | null} attributes @param {Child} children */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  append(element, children);
  return element;
}

/**
 * h('a.button.small', { href, onclick }, 'text') makes an HTML element with those classes.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector @param {Attributes | null} [attributes] @param {Child[]} children
 */
export function h(selector, attributes = null, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(/** @type {Tag} */ (tag));
  if (classes.length) element.className = classes.join(' ').trim();
  return furnish(element, attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** Replaces an element's children. Focus passes to the new element that stands for the focused one.
 * @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const fresh = h('div', null, children);
  parent.replaceChildren(...fresh.childNodes);
  if (focused) passFocus(parent, focused);
}

/** The parts that are there, with a separator between them. @param {Child[]} parts @param {string} [separator] */
export function joined(parts, separator = '\u00a0· ') {
  return parts.filter(Boolean).map((part, index) => [index > 0 && separator, part]);
}
