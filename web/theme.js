// The light and dark themes: the system's, unless this browser chose the other.

const STORAGE_KEY = 'tailmark-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (systemIsDark.matches ? 'dark' : 'light');

export const currentTheme = () => localStorage.getItem(STORAGE_KEY) ?? systemTheme();

/** @type {Map<string, string>} */
const colors = new Map();

function applyTheme() {
  document.documentElement.dataset.theme = currentTheme();
  colors.clear();
}

export function switchTheme() {
  const theme = currentTheme() === 'dark' ? 'light' : 'dark';
  if (theme === systemTheme()) localStorage.removeItem(STORAGE_KEY);
  else localStorage.setItem(STORAGE_KEY, theme);
  applyTheme();
}

/** @param {() => void} onChange */
export function startTheme(onChange) {
  applyTheme();
  systemIsDark.addEventListener('change', () => {
    applyTheme();
    onChange();
  });
}

/** A colour of styles/theme.css as #rrggbb, for drawing on a canvas. @param {string} name */
export function color(name) {
  const value = colors.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  colors.set(name, value);
  return value;
}

const LINE_COLORS = 7;

/** Hues this far apart never come round to the same one. */
const GOLDEN_ANGLE = 137.508;

/** The colour of one among several lines: the theme's, and then others that suit it. @param {number} index */
export function lineColor(index) {
  if (index < LINE_COLORS) return color(`line-${index}`);
  const pen = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
  pen.fillStyle = `hsl(${(index - LINE_COLORS) * GOLDEN_ANGLE} 60% ${currentTheme() === 'dark' ? 68 : 42}%)`;
  return pen.fillStyle; // which reads back as #rrggbb
}

/** Lines past the theme's colours are dashed too: each further seven with one more dot. @param {number} index */
export const lineDash = (index) =>
  index < LINE_COLORS ? [] : [6, 3, ...Array(2 * Math.floor(index / LINE_COLORS - 1)).fill(2)];

/** @param {string} hex @param {number} opacity from 0 to 1 */
export const faded = (hex, opacity) =>
  hex +
  Math.round(opacity * 255)
    .toString(16)
    .padStart(2, '0');
