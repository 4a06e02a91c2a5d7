// Tables and lists of any length: one page is drawn at a time, and the URL holds which.
import { append, fill, h } from '../dom.js';
import { formatCount } from '../format.js';
import { noteState, param } from '../router.js';

const PAGE_ROWS = 50;
const LOWEST_ROW_PIXELS = 36;
const TYPING_PAUSE_MS = 250;

/** @template T @param {string} id its page is `${id}-page` in the URL @param {T[]} items @param {number} size
 * @param {(shown: T[]) => Child} draw */
export function paged(id, items, size, draw) {
  const holder = h('div');
  const last = Math.max(1, Math.ceil(items.length / size));

  /** @param {number} page */
  function turnTo(page) {
    noteState({ [`${id}-page`]: page > 1 && page });
    show(page);
    if (holder.getBoundingClientRect().top < 0) holder.scrollIntoView();
  }

  /** @param {number} page */
  function show(page) {
    /** @param {string} label @param {number} target */
    const button = (label, target) => {
      const isPossible = target >= 1 && target <= last && target !== page;
      return h(
        'button.button.small',
        { id: `${id}-${label}`, 'aria-disabled': !isPossible && 'true', onclick: () => isPossible && turnTo(target) },
        label,
      );
    };
    const [start, end] = [(page - 1) * size, Math.min(page * size, items.length)];
    fill(
      holder,
      draw(items.slice(start, end)),
      last > 1 &&
        h(
          'div.pager',
          null,
          h('span', null, `${formatCount(start + 1)}–${formatCount(end)} of ${formatCount(items.length)}`),
          last > 2 && button('First', 1),
          button('Previous', page - 1),
          button('Next', page + 1),
          last > 2 && button('Last', last),
        ),
    );
  }

  show(Math.min(last, Math.max(1, Math.floor(Number(param(`${id}-page`))) || 1)));
  return holder;
}

/** A body with the rows that `room` pixels can hold. The rest follow, unless another key has replaced it by then.
 * @template Row @param {Row[]} rows @param {(row: Row, index: number, rows: Row[]) => Child} drawRow
 * @param {number} room */
function hurriedBody(rows, drawRow, room) {
  const screenful = Math.max(1, Math.ceil(room / LOWEST_ROW_PIXELS));
  /** @param {number} from @param {number} to */
  const part = (from, to) => rows.slice(from, to).map((row, at) => drawRow(row, from + at, rows));
  const body = h('tbody', null, part(0, screenful));
  setTimeout(() => body.isConnected && append(body, part(screenful, rows.length)), TYPING_PAUSE_MS);
  return body;
}

/**
 * @template Row @param {string} id @param {string} label @param {Column<Row>[]} allColumns @param {Row[]} rows
 * @param {object} [options] @param {number} [options.size] of a page
 * @param {(row: Row, above?: Row) => Child} [options.heading] may open a group of rows
 * @param {number} [options.room] while the user types, the pixels of screen that the table has
 */
export function table(id, label, allColumns, rows, { size = PAGE_ROWS, heading, room } = {}) {
  const columns = allColumns.filter(({ cell }) => cell);
  /** @param {Row} row @param {number} index @param {Row[]} shown */
  const drawRow = (row, index, shown) => {
    const title = heading?.(row, shown[index - 1]);
    return [
      title && h('tr.heading', null, h('td', { colspan: columns.length }, title)),
      h(
        'tr',
        null,
        columns.map(({ cell, kind, label: name }) =>
          h('td', { class: kind, 'data-label': typeof name === 'string' && name }, cell?.(row)),
        ),
      ),
    ];
  };
  let hurry = room;
  /** @param {Row[]} shown */
  function bodyOf(shown) {
    const body = hurry === undefined ? h('tbody', null, shown.map(drawRow)) : hurriedBody(shown, drawRow, hurry);
    hurry = undefined; // a page that is turned to comes whole
    return body;
  }
  return paged(id, rows, size, (shown) =>
    h(
      'div.scroller',
      { role: 'group', 'aria-label': label, tabindex: 0 },
      h(
        'table',
        { id: `${id}-table`, 'aria-label': label },
        h(
          'thead',
          null,
          h(
            'tr',
            null,
            columns.map((column) =>
              h('th', { scope: 'col', class: column.kind, 'aria-sort': column.sorted }, column.label),
            ),
          ),
        ),
        bodyOf(shown),
      ),
    ),
  );
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe, as in the server's files.
 * @param {string | number | boolean | null | undefined} value */
function csvCell(value) {
  if (typeof value !== 'string') return String(value ?? '');
  const text = value.replace(/^[=+\-@\t\r]/, "'$&");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @template Row @param {Column<Row>[]} allColumns @param {Row[]} rows */
export function csvOf(allColumns, rows) {
  const columns = allColumns.filter(({ key }) => key);
  const lines = [columns.map(({ key }) => key), ...rows.map((row) => columns.map(({ value }) => value?.(row)))];
  return lines.map((cells) => `${cells.map(csvCell).join(',')}\n`).join('');
}
