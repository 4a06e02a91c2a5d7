// The arithmetic of drawing, which needs no browser: digits, thinning, and merging histories.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { objectsOf } from '../../web/blocks.js';
import { thinned } from '../../web/charts/thin.js';
import { mergeHistories } from '../../web/charts/timeline.js';
import { formatRatio, formatTime, formatValue } from '../../web/format.js';
import { seeded } from './data.mjs';

test('figures have three digits and the unit that fits', () => {
  const cases = [
    [0.25, 'ns', '0.250 ns'],
    [12, 'ns', '12 ns'],
    [999.7, 'ns', '1.00 µs'],
    [1041200, 'ns', '1.04 ms'],
    [99.97e6, 'ns', '100 ms'],
    [7.2e12, 'ns', '7200 s'],
    [1536, 'bytes', '1.50 KiB'],
    [1020, 'bytes', '1020 B'],
    [1010 * 1024, 'bytes', '1010 KiB'],
    [-2500, 'ops/s', '−2.50k ops/s'],
    [29.97, 'fps', '29.97 fps'],
    [30.000000000000004, 'fps', '30 fps'],
    [0, 'count', '0 count'],
    [null, 'ns', '–'],
  ];
  for (const [value, unit, text] of cases) assert.equal(formatValue(value, unit).replace('\u00a0', ' '), text);
  assert.deepEqual([1.042, 0.75, 1.0001, 3.14, 0.001].map(formatRatio), ['+4.2%', '−25%', '0.0%', '3.1×', '−99.9%']);
  assert.deepEqual([1.994, 1.998].map(formatRatio), ['+99%', '2.0×']);
});

test('times are local, on both sides of a change of the clocks', () => {
  process.env.TZ = 'America/St_Johns';
  const times = ['2027-01-01T02:05:59Z', '2027-07-01T14:00:00.250Z'];
  assert.deepEqual(times.map(formatTime), ['2026-12-31 22:35', '2027-07-01 11:30']);
});

test('blocks of columns become objects, in order', () => {
  const blocks = [
    { count: 2, same: { unit: 'ns' }, columns: { p50: [1.5, null], tags: [[], ['a']] } },
    { count: 1, same: { unit: 'ms', p50: 3, tags: [] }, columns: {} },
  ];
  assert.deepEqual(objectsOf(blocks), [
    { unit: 'ns', p50: 1.5, tags: [] },
    { unit: 'ns', p50: null, tags: ['a'] },
    { unit: 'ms', p50: 3, tags: [] },
  ]);
});

test('thinning keeps every lone spike, dip and gap, in order', () => {
  const { uniform } = seeded(1);
  for (let trial = 0; trial < 100; trial++) {
    const dots = Array.from({ length: 3 + Math.floor(uniform() * 5000) }, (_, x) => ({ x, y: 1 + uniform() }));
    const start = Math.floor(uniform() * (dots.length - 2));
    const odd = [9, 0, null].map((y, at) => Object.assign(dots[start + at], { y }));
    const kept = thinned(dots, 100, ({ y }) => y);
    assert.ok(kept.length <= 302 && odd.every((dot) => kept.includes(dot)));
    assert.ok(kept.every(({ x }, at) => at === 0 || x > kept[at - 1].x));
  }
});

test('merged histories keep their own order and share their commits, whatever the clocks say', () => {
  const { uniform } = seeded(2);
  for (let trial = 0; trial < 100; trial++) {
    const commits = Array.from({ length: 30 }, (_, at) => `c${at}`);
    const histories = [0.2, 0.5, 0.9].map((share) =>
      commits
        .filter(() => uniform() < share)
        .map((commit) => ({ commit, time: new Date(uniform() * 1e12).toISOString() })),
    );
    const { places, positions } = mergeHistories(histories);
    assert.equal(places.length, new Set(histories.flat().map(({ commit }) => commit)).size);
    histories.forEach((points, lane) =>
      points.forEach(({ commit }, at) => {
        assert.equal(places[positions[lane][at]].commit, commit);
        assert.ok(at === 0 || positions[lane][at] > positions[lane][at - 1]);
      }),
    );
  }
});
