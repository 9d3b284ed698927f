import fc from 'fast-check';
import { afterEach, expect, it } from 'vitest';
import { testArena } from '../../support/arena.js';
import { varint } from '../../support/parquet-builder.js';

const arena = testArena();
afterEach(() => arena.free());

/** A literal, or a copy in one of its three forms. `place` picks among the distances that the form and the output allow. */
const element = fc.record({
  kind: fc.integer({ min: 0, max: 3 }),
  length: fc.oneof(fc.integer({ min: 1, max: 17 }), fc.integer({ min: 1, max: 64 })),
  place: fc.oneof(
    fc.constantFrom(1, 4, 8, 16, Infinity),
    fc.integer({ min: 1, max: 70 }),
    fc.integer({ min: 1, max: 70_000 }),
  ),
});

/** The elements' bytes and what they stand for. With `beyond`, that element copies from one byte before the start. */
function encode(elements, repeats, beyond = -1) {
  const [input, output] = [[], []];
  for (let index = 0; index < repeats * elements.length; index++) {
    const { kind: wanted, length: anyLength, place } = elements[index % elements.length];
    const kind = index === beyond ? (output.length < 65_535 ? 2 : 3) : output.length === 0 ? 0 : wanted;
    const length = kind === 1 ? 4 + (anyLength % 8) : anyLength;
    if (kind === 0) {
      const bytes = Array.from({ length }, (_, at) => (index * 31 + at * 7) & 255);
      input.push(...(length > 60 ? [60 << 2, length - 1] : [(length - 1) << 2]), ...bytes);
      output.push(...bytes);
      continue;
    }
    const distance =
      index === beyond ? output.length + 1 : Math.min(place, output.length, [0, 2047, 65_535, Infinity][kind]);
    if (kind === 1) input.push(1 | ((length - 4) << 2) | ((distance >> 8) << 5), distance & 255);
    else
      input.push(
        kind | ((length - 1) << 2),
        ...[0, 8, 16, 24].slice(0, 2 * kind - 2).map((bit) => (distance >> bit) & 255),
      );
    for (let left = length; left > 0; left--) output.push(output[output.length - distance] ?? 0);
  }
  return { input: Uint8Array.from(input), output: Buffer.from(output) };
}

function decode(input, size) {
  const { kernels, heap } = arena;
  arena.reset();
  const [state, target] = [arena.allocate(8192), arena.allocate(size)];
  const header = varint(size);
  expect(kernels.startSnappy(state, arena.copyOf(header), header.length, size)).toBe(header.length);
  const isValid = kernels.snappyDecode(state, target, target, size, arena.copyOf(input), input.length);
  return isValid ? heap.read(target, heap.u32(state + 4)) : undefined;
}

const stream = [fc.array(element, { minLength: 1, maxLength: 60, size: 'max' }), fc.integer({ min: 1, max: 150 })];

it('decodes any run of Snappy elements', () => {
  const property = fc.property(...stream, (elements, repeats) => {
    const { input, output } = encode(elements, repeats);
    expect(decode(input, output.length).equals(output)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

it('refuses a Snappy copy from before the start, wherever it stands', () => {
  const property = fc.property(...stream, fc.nat(), (elements, repeats, index) => {
    const { input, output } = encode(elements, repeats, index % (repeats * elements.length));
    expect(decode(input, output.length)).toBeUndefined();
  });
  fc.assert(property, { seed: 2, numRuns: 150 });
});
