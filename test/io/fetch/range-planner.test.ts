import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { planRanges } from '../../../src/io/fetch/range-planner.js';
import type { ByteRange } from '../../../src/io/store/store.js';

const range = (start: number, end: number): ByteRange => ({ start, end });
const lengthOf = ({ start, end }: ByteRange) => end - start;

const anyRanges = fc.array(
  fc.tuple(fc.nat(500), fc.nat(60)).map(([start, length]) => range(start, start + length)),
  { maxLength: 12 },
);
const anyOptions = fc.record({ mergeGap: fc.nat(40), targetSize: fc.integer({ min: 1, max: 100 }) });

/** Marks each wanted byte, then walks the file. */
function runsByMarking(wanted: ByteRange[], mergeGap: number): ByteRange[] {
  const marks = Array<string>(600).fill('.');
  for (const { start, end } of wanted) marks.fill('x', start, end);
  const runs = marks.join('').matchAll(new RegExp(`x(?:\\.{0,${mergeGap}}x)*`, 'g'));
  return [...runs].map((run) => range(run.index, run.index + run[0].length));
}

describe('planRanges', () => {
  it('merges across a gap of exactly mergeGap, and splits evenly', () => {
    const wanted = [range(31, 35), range(14, 26), range(28, 28), range(0, 10)];
    expect(planRanges(wanted, { mergeGap: 4, targetSize: 12 })).toEqual([
      { start: 0, end: 26, parts: [range(0, 9), range(9, 18), range(18, 26)] },
      { start: 31, end: 35, parts: [range(31, 35)] },
    ]);
  });

  it('takes limits that are infinite, and offsets past 4 GiB', () => {
    const whole = range(0, 2 ** 40 + 1);
    const plan = planRanges([range(0, 1), range(2 ** 40, whole.end)], { mergeGap: Infinity, targetSize: Infinity });
    expect(plan).toEqual([{ ...whole, parts: [whole] }]);
  });

  it('reads the wanted bytes and the short gaps between them, and leaves its input alone', () => {
    const property = fc.property(anyRanges, anyOptions, (wanted, options) => {
      const plan = planRanges(Object.freeze(wanted.map((each) => Object.freeze(each))), options);
      expect(plan.map(({ start, end }) => range(start, end))).toEqual(runsByMarking(wanted, options.mergeGap));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('tiles each run with as few parts as fit, which differ by a byte at most', () => {
    const property = fc.property(anyRanges, anyOptions, (wanted, options) => {
      for (const { start, end, parts } of planRanges(wanted, options)) {
        const lengths = parts.map(lengthOf);
        expect([...parts.map((part) => part.start), end]).toEqual([start, ...parts.map((part) => part.end)]);
        expect(parts).toHaveLength(Math.ceil((end - start) / options.targetSize));
        expect(Math.max(...lengths)).toBeLessThanOrEqual(Math.min(options.targetSize, Math.min(...lengths) + 1));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
