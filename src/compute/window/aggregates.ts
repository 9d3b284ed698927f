import { Monoid, StorageType } from '../../kernels/codes.js';
import type { Address } from '../../memory/heap.js';
import type { BoundAggregate } from '../../plan/bound/plan.js';
import type { BoundWindow } from '../../plan/bound/window.js';
import { wavers } from '../../plan/bound/windows.js';
import { functionOf } from '../aggregate/functions.js';
import { correlation, readPairs, sampleVariance } from '../aggregate/moments.js';
import { exactToFloat } from '../cast/cast.js';
import { both, filledBits } from '../column/bitmap.js';
import { type Column, makeColumn, makeStruct, storageOf, withValidity } from '../column/column.js';
import { integerConstant } from '../column/operand.js';
import { toStorage } from '../column/take.js';
import { compareWithZero } from '../elementwise/compare.js';
import { encodeSortKeys, keyPart } from '../keys/sort-keys.js';
import type { Framer, Frames } from './frames.js';
import { gather } from './gather.js';
import { asIntegers, rowAt } from './row-numbers.js';
import { SlidingAggregator } from './sliding-aggregator.js';
import type { InputBatch, RowSpan, WindowEvaluator, WindowInput } from './window-input.js';

/** Gives the state of each frame of every span in turn, and the row that no later frame starts before. */
function sliding(
  windowInput: WindowInput,
  window: BoundWindow,
  framer: Framer,
  monoid: Monoid,
  record: (input: InputBatch) => Column,
): (span: RowSpan) => Promise<{ states: Address; floor: number }> {
  const rowBuffer = windowInput.rowBuffer(record);
  const aggregator = windowInput.own(new SlidingAggregator(windowInput.context, monoid, rowBuffer));
  // Rows that never leave a frame are read once, unless a state points to them.
  const readOnce = window.frame.start === null && monoid !== Monoid.Least && !wavers(window);
  return async (span) => {
    const frames = await framer(span);
    const { floor, ends } = frames;
    const states = await aggregator.aggregate(span, frames);
    rowBuffer.dropBefore(readOnce ? Math.min(span.end, rowAt(span.arena.heap, ends, span.length - 1)) : floor);
    return { states, floor };
  };
}

/** One word of each frame's state, or `empty` where the frame has no values. */
function wordsOf({ arena, length }: RowSpan, states: Address, word: number, storage: StorageType, empty = 0): Column {
  const values = arena.allocate(8 * length);
  arena.kernels.readStateWords(values, states, word, empty, length);
  return makeColumn(storage, length, 0, values);
}

/** The states of frames as those of groups, so that windows and groupings finish alike. */
function asGroupStates(span: RowSpan, { fn }: BoundWindow, monoid: Monoid, states: Address): Column[] {
  const { arena, length } = span;
  const counts = wordsOf(span, states, 0, StorageType.I64);
  const floats = (word: number): Column => wordsOf(span, states, word, StorageType.F64);
  if (monoid === Monoid.Moments) return [makeStruct(length, 0, [exactToFloat(arena, counts, 0), floats(1), floats(2)])];
  const counted = fn === 'sum' ? [compareWithZero(arena, 'gt', counts, length)] : [counts, integerConstant(arena, 0n)];
  if (monoid === Monoid.Count) return counted;
  if (monoid === Monoid.FloatSum) return [...counted, floats(1)];
  const [sums, excess] = [arena.allocate(16 * length), arena.allocate(8 * length)];
  const total = arena.kernels.readStateSums(sums, excess, states, length)
    ? makeStruct(length, 0, [makeColumn(StorageType.I128, length, 0, sums), asIntegers(excess, length)])
    : wordsOf(span, states, 1, StorageType.I64);
  return [...counted, total];
}

function monoidOf({ fn, input }: BoundWindow): Monoid {
  if (fn === 'count') return Monoid.Count;
  if (fn === 'variance' || fn === 'stddev') return Monoid.Moments;
  return storageOf(input!.type) === StorageType.F64 ? Monoid.FloatSum : Monoid.ExactSum;
}

/** `count`, `sum`, `avg`, `variance` and `stddev`. */
export function total(windowInput: WindowInput, window: BoundWindow, framer: Framer): WindowEvaluator {
  const { input, type } = window;
  const monoid = monoidOf(window);
  const aggregate = sliding(windowInput, window, framer, monoid, ({ arena, evaluation, batch: { length } }) => {
    const values = input && evaluation.evaluate(input);
    if (monoid !== Monoid.Count) return toStorage(arena, values!, Math.max(values!.storage, StorageType.I64));
    return makeColumn(StorageType.Bit, length, values?.validity ?? 0, filledBits(arena, length, true));
  });
  const { finish } = functionOf(window as BoundAggregate);
  return async function* (span) {
    const { states } = await aggregate(span);
    yield finish(span.arena, asGroupStates(span, window, monoid, states), input!, type);
  };
}

/** `covariance` and `corr`. A state has room for one sum of products, so `corr` takes the squares from two more. */
export function ofPairs(windowInput: WindowInput, window: BoundWindow, framer: Framer): WindowEvaluator {
  let frames: Frames;
  let pairs: Column;
  const moments = (record: (input: InputBatch) => Column) =>
    sliding(windowInput, window, async () => frames, Monoid.Moments, record);
  const ofBoth = moments(({ arena, evaluation, batch: { length } }) => {
    pairs = readPairs(arena, evaluation, window);
    const values = arena.allocate(16 * length);
    arena.kernels.interleaveFloats(values, pairs.children[0]!.values, pairs.children[1]!.values, length);
    return makeColumn(StorageType.I128, length, pairs.validity, values);
  });
  const sides = window.fn === 'corr' ? [0, 1] : [];
  const ofEach = sides.map((side) => moments(() => withValidity(pairs.children[side]!, pairs.validity)));
  return async function* (span) {
    const { arena } = span;
    frames = await framer(span);
    const { states } = await ofBoth(span);
    const counts = exactToFloat(arena, wordsOf(span, states, 0, StorageType.I64), 0);
    const products = wordsOf(span, states, 2, StorageType.F64);
    const squares: Column[] = [];
    for (const ofOne of ofEach) squares.push(wordsOf(span, (await ofOne(span)).states, 2, StorageType.F64));
    const [xSquares, ySquares] = squares;
    yield xSquares
      ? correlation(arena, counts, products, xSquares, ySquares!)
      : sampleVariance(arena, counts, products);
  };
}

/** `min`, `max`, `minBy` and `maxBy`, of any type: the value in the row with the least sort key. */
export function extreme(windowInput: WindowInput, window: BoundWindow, framer: Framer): WindowEvaluator {
  const { fn, where, type } = window;
  const by = window.by ?? window.input!;
  const order = keyPart(by.type, false, fn === 'max' || fn === 'maxBy');
  let candidates: Address = 0;
  const aggregate = sliding(windowInput, window, framer, Monoid.Least, ({ arena, evaluation, batch: { length } }) => {
    const wanted = where ? evaluation.test(where) : 0;
    const measures = evaluation.evaluate(by, wanted);
    candidates = both(arena, wanted, measures.validity, length);
    return withValidity(encodeSortKeys(arena, [order], [measures], length), candidates);
  });
  const values = windowInput.rowBuffer(({ evaluation }) => evaluation.evaluate(window.input!, candidates));
  const source = { read: values.reader(), type, pieceBytes: windowInput.context.limits.bytes };
  return async function* (span) {
    const { arena, length } = span;
    const { states, floor } = await aggregate(span);
    values.dropBefore(floor);
    yield* gather(arena, source, wordsOf(span, states, 1, StorageType.I64, -1).values, length);
  };
}
