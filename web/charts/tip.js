// The box that describes what the pointer is on. It is HTML, so that following the pointer redraws no chart.
import { fill, h } from '../dom.js';

const GAP_PIXELS = 12;

/** @typedef {{x: number, dots: {y: number, color: string}[], content: Child}} Tip in the units of the axes */

/** @param {import('./setup.js').Chart} chart @returns {(tip: Tip | null) => void} shows a tip, or none */
export function tipLayer(chart) {
  const layer = h('div', { 'aria-hidden': 'true' });
  chart.canvas.after(layer);
  return (tip) => {
    if (!tip) return fill(layer);
    const x = chart.scales.x.getPixelForValue(tip.x);
    const dots = tip.dots.map(({ y, color }) => {
      const dot = h('span.tip-dot');
      Object.assign(dot.style, { left: `${x}px`, top: `${chart.scales.y.getPixelForValue(y)}px`, background: color });
      return dot;
    });
    const box = h('div.tip', null, tip.content);
    fill(layer, dots, box);
    const beside = x > chart.width / 2 ? x - GAP_PIXELS - box.offsetWidth : x + GAP_PIXELS;
    box.style.left = `${Math.max(0, Math.min(beside, chart.width - box.offsetWidth))}px`;
    box.style.top = `${chart.chartArea.top}px`;
  };
}
