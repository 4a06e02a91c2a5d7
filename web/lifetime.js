// Work that needs its elements on screen, such as drawing a chart, and undoing it when the page is replaced.

/** @typedef {() => (() => void) | void} Effect may return its own undoing */

/** @type {Effect[]} */
let waiting = [];
/** @type {(() => void)[]} */
let undoings = [];

/** For use while rendering. @param {Effect} effect */
export const whenShown = (effect) => void waiting.push(effect);

export function runEffects() {
  const effects = waiting;
  waiting = [];
  for (const effect of effects) {
    const undo = effect();
    if (undo) undoings.push(undo);
  }
}

export function undoEffects() {
  undoings.forEach((undo) => undo());
  undoings = [];
  waiting = [];
}
