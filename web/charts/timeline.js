// Lays several histories along one axis of commits.

/** @param {Api.Point[]} points @returns {string[]} a name for each point's place; a re-run gets a place of its own */
function placeKeys(points) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return points.map(({ commit, run }) => {
    const name = commit ?? `run ${run}`;
    const repeat = seen.get(name) ?? 0;
    seen.set(name, repeat + 1);
    return `${repeat} ${name}`;
  });
}

/**
 * Merges histories, each in the server's order, without reordering any. A commit that several measured is one place;
 * where ancestry does not say which of two commits came first, time does.
 * @param {Api.Point[][]} histories
 * @returns {{places: Api.Point[], positions: number[][]}} a point for each place, and each history's places
 */
export function mergeHistories(histories) {
  if (histories.length === 1) return { places: histories[0], positions: [histories[0].map((_, at) => at)] };
  const lanes = histories.map((points) => {
    const keys = placeKeys(points);
    return { points, keys, ahead: new Set(keys), positions: /** @type {number[]} */ ([]) };
  });
  /** @typedef {(typeof lanes)[0]} Lane */
  const nextKey = (/** @type {Lane} */ lane) => lane.keys[lane.positions.length];
  const nextPoint = (/** @type {Lane} */ lane) => lane.points[lane.positions.length];
  const isDue = (/** @type {string} */ key) => lanes.every((lane) => !lane.ahead.has(key) || nextKey(lane) === key);

  const places = [];
  for (let open = lanes.filter(nextKey); open.length; open = open.filter(nextKey)) {
    open.sort((a, b) => Date.parse(nextPoint(a).time) - Date.parse(nextPoint(b).time));
    const lead = open.find((lane) => isDue(nextKey(lane))) ?? open[0];
    const key = nextKey(lead);
    places.push(nextPoint(lead));
    for (const lane of open.filter((each) => nextKey(each) === key)) {
      lane.positions.push(places.length - 1);
      lane.ahead.delete(key);
    }
  }
  return { places, positions: lanes.map(({ positions }) => positions) };
}
