// Keeps the keyboard's place when the element that had focus is replaced.

/** The element that last lost focus with nothing to stand for it, and where focus went for want of that.
 * @type {{gone: Element, refuge: Element | null} | null} */
let waiting = null;

/** What tells a control with no id from the others: its words, its address, and its row's first link or cell.
 * @param {Element} control */
function likeness(control) {
  const row = control.closest('li, tr');
  const rowName = row?.querySelector('a')?.href ?? row?.firstElementChild?.textContent;
  return [control.textContent, control.getAttribute('href'), rowName].join('\n');
}

/** @param {Element} parent @param {Element} gone */
function successor(parent, gone) {
  if (gone.id) return document.getElementById(gone.id);
  const wanted = likeness(gone);
  return /** @type {HTMLElement | undefined} */ (
    [...parent.getElementsByTagName(gone.tagName)].find((each) => likeness(each) === wanted)
  );
}

/** The row that has taken the place of the element's, else its section. Never a button, which a held key would press.
 * @param {Element} gone */
function surroundings(gone) {
  const section = gone.closest('section');
  const title = section?.querySelector('h2')?.textContent;
  const heir = [...document.querySelectorAll('section')].find(
    (each) => each.querySelector('h2')?.textContent === title,
  );
  if (!section || !heir) return null;
  /** @param {Element} within */
  const rowsOf = (within) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll('li.item, tbody tr')]);
  const at = rowsOf(section).findIndex((row) => row.contains(gone));
  const place = (at >= 0 && (rowsOf(heir)[at] ?? rowsOf(heir).at(-1))) || heir;
  place.tabIndex = -1;
  return place;
}

/** Gives focus to the element in `parent` that stands for one that has been replaced, or else to what is near it.
 * @param {Element} parent @param {Element} gone */
export function passFocus(parent, gone) {
  const heir = successor(parent, gone);
  (heir ?? surroundings(gone) ?? parent.closest('main'))?.focus({ preventScroll: true });
  waiting = heir ? null : { gone, refuge: document.activeElement };
  if (heir instanceof HTMLInputElement && gone instanceof HTMLInputElement && gone.selectionStart !== null) {
    heir.setSelectionRange(gone.selectionStart, gone.selectionEnd);
  }
}

/** A part that is drawn late takes back the focus that it had, unless the user has moved on. @param {Element} part */
export function reclaimFocus(part) {
  const id = waiting?.refuge === document.activeElement && waiting?.gone.id;
  const heir = id ? document.getElementById(id) : null;
  if (heir && part.contains(heir)) heir.focus({ preventScroll: true });
}
