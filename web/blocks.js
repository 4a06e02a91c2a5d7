// Reads lists that the server sent by column, which take a browser much less time than the same objects in JSON.

/** @typedef {{count: number, same: object, columns: Record<string, unknown[]>}} Block */

/** @param {Block[]} blocks @returns {any[]} */
export function objectsOf(blocks) {
  const objects = [];
  for (const { count, same, columns } of blocks) {
    const start = objects.length;
    // Every object is a copy of this one. Browsers copy an object fastest when JSON.parse made it.
    const blanks = Object.fromEntries(Object.keys(columns).map((key) => [key, null]));
    const pattern = JSON.parse(JSON.stringify({ ...same, ...blanks }));
    for (let at = 0; at < count; at++) objects.push({ ...pattern });
    for (const [key, values] of Object.entries(columns)) {
      for (let at = 0; at < count; at++) objects[start + at][key] = values[at];
    }
  }
  return objects;
}
