// A flame graph of the frames that the server computed. Callers are on top, and what they call hangs below.
import { color, faded } from '../theme.js';

const ROW_PIXELS = 22;
/** A smaller change, as a share of the box or of the largest change, gets no colour. */
const LEAST_CHANGE = 0.05;

/** @typedef {{name: string, value: number, cost: Api.Cost, key: string, children: Box[]}} Box */
/** @typedef {{data: Box, highlight?: boolean, descendants: () => Placed[]}} Placed a Box as the library holds it */

export const loadFlame = () => import('./flame-library.js');

/** Against a baseline each function is as wide as on its wider side, so that what is gone shows too.
 * @param {Api.Profile} profile @param {string} rootName @returns {Box} */
export function boxesOf(profile, rootName) {
  const { total, total_before: before, frames, baseline } = profile;
  const cost = { function: rootName, own: 0, total, ...(before != null && { own_before: 0, total_before: before }) };
  /** @type {Box} */
  const root = { name: rootName, value: 0, cost, key: '', children: [] };
  const [path, all, seen] = [[root], [root], new Map()];
  for (const frame of frames) {
    const name = frame.function;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const box = { name, value: 0, cost: frame, key: `${seen.get(name)}:${name}`, children: [] };
    path[frame.depth].children.push(box);
    path[frame.depth + 1] = box;
    all.push(box);
  }
  /** @param {number} now @param {number} [then] */
  const width = (now, then = 0) => (baseline ? Math.max(now, then) : now);
  for (const box of all.reverse()) {
    const inside = box.children.reduce((sum, { value }) => sum + value, width(box.cost.own, box.cost.own_before));
    box.value = Math.max(inside, width(box.cost.total, box.cost.total_before));
  }
  return root;
}

export const flameColors = () => ({
  more: color('bad'),
  less: color('good'),
  same: faded(color('band'), 0.55),
  found: faded(color('accent'), 0.48),
});

/** @param {Api.Cost} cost */
const changeOf = ({ total, total_before: before = total }) => total - before;

/** @param {Box} box @returns {number} */
const largestChange = ({ cost, children }) =>
  children.reduce((most, child) => Math.max(most, largestChange(child)), Math.abs(changeOf(cost)));

/** @param {Placed} placed @param {number} largest change in the graph, which gets the strongest colour */
function fillOf({ data: { cost, name }, highlight }, largest) {
  const { more, less, same, found } = flameColors();
  if (highlight) return found;
  if (cost.total_before == null) {
    const shade = [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 101, 0) / 100;
    return faded(color('p99'), 0.22 + 0.23 * shade);
  }
  const change = changeOf(cost);
  const isSmall = Math.abs(change) < LEAST_CHANGE * Math.max(cost.total, cost.total_before, largest);
  return isSmall || cost.may_be_noise
    ? same
    : faded(change > 0 ? more : less, 0.1 + (0.38 * Math.abs(change)) / largest);
}

/**
 * @param {Awaited<ReturnType<typeof loadFlame>>} library @param {HTMLElement} holder on screen @param {Box} root
 * @param {object} handlers @param {(box: Box) => string} handlers.label
 * @param {(text: string | null) => void} handlers.onHover @param {(box: Box) => void} handlers.onZoom
 * @param {(share: number) => void} handlers.onFound
 */
export function drawFlame({ flamegraph, select }, holder, root, { label, onHover, onZoom, onFound }) {
  const largest = largestChange(root);
  const chart = flamegraph()
    .width(holder.clientWidth)
    .cellHeight(ROW_PIXELS)
    .inverted(true)
    .minFrameSize(1)
    .transitionDuration(0)
    .resetHeightOnZoom(true)
    .setColorMapper((/** @type {Placed} */ placed) => fillOf(placed, largest))
    .setLabelHandler((/** @type {Placed} */ { data }) => label(data))
    .setDetailsHandler(onHover)
    .onClick((/** @type {Placed} */ { data }) => onZoom(data))
    .setSearchMatch(
      (/** @type {Placed} */ { data }, /** @type {string} */ text) => data !== root && has(data.name, text),
    )
    .setSearchHandler((/** @type {Placed[]} */ found) => onFound(outermostWeight(found) / root.cost.total));
  const selection = select(holder).datum(root).call(chart);
  /** @type {Placed[]} */
  const boxes = selection.datum().descendants();
  const resizing = new ResizeObserver(() => {
    if (holder.clientWidth !== chart.width()) chart.width(holder.clientWidth).update();
  });
  resizing.observe(holder);
  return {
    /** @param {string} text */
    search: (text) => void chart.search(text),
    /** To the box with that key, else to the whole. @param {string | null} key */
    zoom: (key) => void chart.zoomTo(boxes.find(({ data }) => data.key === key) ?? boxes[0]),
    zoomToWidestFound() {
      const [widest] = boxes.filter(({ highlight }) => highlight).sort((a, b) => b.data.value - a.data.value);
      if (widest) chart.zoomTo(widest);
    },
    destroy() {
      resizing.disconnect();
      chart.destroy();
    },
  };
}

/** Whether a search finds a name. The text is no pattern. @param {string} name @param {string} text */
export const has = (name, text) => text !== '' && name.toLowerCase().includes(text.toLowerCase());

/** A box inside another that was found is counted once. @param {Placed[]} found callers first */
function outermostWeight(found) {
  const inside = new Set();
  let weight = 0;
  for (const placed of found) {
    if (inside.has(placed)) continue;
    placed.descendants().forEach((each) => inside.add(each));
    weight += placed.data.cost.total;
  }
  return weight;
}
