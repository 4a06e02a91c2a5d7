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

/** The colour of one among several lines. @param {number} index */
export const lineColor = (index) => color(`line-${index % LINE_COLORS}`);

/** @param {string} hex @param {number} opacity from 0 to 1 */
export const faded = (hex, opacity) =>
  hex +
  Math.round(opacity * 255)
    .toString(16)
    .padStart(2, '0');
