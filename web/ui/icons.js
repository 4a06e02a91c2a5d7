// Line icons on a grid of 16, in the colour of the text around them.
import { svg } from '../dom.js';

const PATHS = {
  check: 'M3 8.5l3.2 3.2L13 4.8',
  cross: 'M4 4l8 8M12 4l-8 8',
  diamond: 'M8 2.8L13.2 8 8 13.2 2.8 8z',
  up: 'M8 13V3.5M4 7.5l4-4 4 4',
  down: 'M8 3v9.5M4 8.5l4 4 4-4',
  question: 'M5.5 5.5a2.5 2.5 0 115 0C10.5 7.5 8 7.5 8 10M8 13v.1',
  dash: 'M4 8h8',
  swap: 'M3 5.5h10L10.5 3M13 10.5H3L5.5 13',
  away: 'M5 11l6-6M6 5h5v5',
  download: 'M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3',
  moon: 'M13.5 9.5a5.8 5.8 0 11-7-7 5 5 0 007 7z',
  sun:
    'M8 5.3a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4M8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15' +
    'M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  svg('svg', { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: PATHS[name] }));
