// Strokes that charts add to what Chart.js draws.
import { color } from '../theme.js';
import { FONT } from './setup.js';

/** @typedef {import('./setup.js').Chart} Chart */

/** Paints inside the plot only. @param {Chart} chart @param {(pen: CanvasRenderingContext2D) => void} paint */
export function inPlot({ ctx: pen, chartArea }, paint) {
  pen.save();
  pen.beginPath();
  pen.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
  pen.clip();
  paint(pen);
  pen.restore();
}

/** @param {CanvasRenderingContext2D} pen @param {[number, number]} from @param {[number, number]} to
 * @param {string} ink @param {number[]} [dash] @param {number} [width] */
export function rule(pen, from, to, ink, dash = [], width = 1) {
  pen.save();
  Object.assign(pen, { strokeStyle: ink, lineWidth: width });
  pen.setLineDash(dash);
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
  pen.restore();
}

/** A line from the plot's top to its bottom. @param {Chart} chart @param {number} x @param {string} ink
 * @param {number[]} [dash] */
export function upright({ ctx: pen, chartArea }, x, ink, dash) {
  const crisp = Math.round(x) + 0.5;
  rule(pen, [crisp, chartArea.top], [crisp, chartArea.bottom], ink, dash);
}

/** Small text with a halo, so that it reads over lines. Gives its width.
 * @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y @param {string} ink
 * @param {CanvasTextAlign} [align] */
export function caption(pen, text, x, y, ink, align = 'left') {
  pen.save();
  Object.assign(pen, {
    font: `600 11px ${FONT}`,
    textAlign: align,
    textBaseline: 'bottom',
    fillStyle: ink,
    strokeStyle: color('surface'),
    lineWidth: 4,
    lineJoin: 'round',
  });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
  const { width } = pen.measureText(text);
  pen.restore();
  return width;
}

/** @param {CanvasRenderingContext2D} pen @param {string} shape dot, ring, cross, diamond or block
 * @param {number} x @param {number} y @param {number} radius @param {string} ink */
export function mark(pen, shape, x, y, radius, ink) {
  pen.strokeStyle = pen.fillStyle = ink;
  pen.lineWidth = radius > 2.5 ? 1.6 : 1;
  pen.beginPath();
  if (shape === 'cross') {
    for (const side of [-radius, radius]) {
      pen.moveTo(x - radius, y - side);
      pen.lineTo(x + radius, y + side);
    }
    pen.stroke();
  } else if (shape === 'diamond') {
    const reach = radius * 1.2;
    for (const [dx, dy] of [
      [0, -reach],
      [reach, 0],
      [0, reach],
      [-reach, 0],
    ])
      pen.lineTo(x + dx, y + dy);
    pen.closePath();
    pen.fillStyle = color('surface');
    pen.fill();
    pen.stroke();
  } else {
    if (shape === 'block') pen.rect(x - radius, y - radius, radius * 2, radius * 2);
    else pen.arc(x, y, radius, 0, 2 * Math.PI);
    if (shape === 'ring') pen.stroke();
    else pen.fill();
  }
}

export const SWATCH = { width: 20, height: 12 };

/** A legend's sample, with its top left corner at x, y.
 * @param {CanvasRenderingContext2D} pen @param {LegendEntry} entry @param {number} x @param {number} y */
export function swatch(pen, { color: ink, sign, dash }, x, y) {
  const middle = y + SWATCH.height / 2;
  if (sign) mark(pen, sign, x + SWATCH.width / 2, middle, sign === 'block' ? 5 : 3.5, ink);
  else rule(pen, [x + 1, middle], [x + SWATCH.width - 1, middle], ink, dash, 2);
}
