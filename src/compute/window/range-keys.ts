// The bounds of `range` frames. Each row gets a sort key of its partition's number and its value, and a goal that is
// the same with the offset added. A bound is where the goal falls among the keys, so nulls, NaN, descending order and
// the ends of partitions need no cases of their own. Values are widened first, so that a goal may lie outside their
// type.
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { BoundSortKey } from '../../plan/bound/plan.js';
import type { BoundWindow, FrameOffset } from '../../plan/bound/window.js';
import { ticksPerDay, wavers } from '../../plan/bound/windows.js';
import { decimal, INT64, MAX_PRECISION } from '../../types/data-type.js';
import { countBits } from '../column/bitmap.js';
import { type Column, storageOf, withValidity } from '../column/column.js';
import { floatConstant, integerConstant } from '../column/operand.js';
import { slice, toStorage } from '../column/take.js';
import { exactArithmetic, floatArithmetic } from '../elementwise/arithmetic.js';
import { choose } from '../elementwise/choose.js';
import { compare } from '../elementwise/compare.js';
import { encodeSortKeys, type KeyPart, keyPart, keyPartOf } from '../keys/sort-keys.js';
import type { Reader, RowBuffer } from '../spill/row-buffer.js';
import type { FrameBound } from './frames.js';
import { asIntegers, bitCounter, type RowNumbers, rowAt } from './row-numbers.js';
import { RunMarker } from './run-marker.js';
import type { WindowInput } from './window-input.js';

const PARTITION = keyPart(INT64, false);
/** Beyond any value of any type. */
const FARTHEST = (1n << 127n) - 1n;

/** The values that lie at an offset from these, in the direction of the order. */
function shift(arena: Arena, values: Column, { expression, descending }: BoundSortKey, offset: FrameOffset): Column {
  const { length } = values;
  const sign = descending ? -1 : 1;
  if (values.storage === StorageType.F64)
    return floatArithmetic(arena, 'add', values, floatConstant(arena, sign * Number(offset.amount)), length);
  const amount = BigInt(sign) * BigInt(offset.amount);
  let base = values;
  if (offset.months) {
    const ticks = ticksPerDay(expression.type);
    const days = asIntegers(arena.allocate(8 * length), length);
    const times = toStorage(arena, values, StorageType.I64).values;
    arena.kernels.daysInMonthsFrom(days.values, times, Number(ticks), sign * offset.months, length);
    const distances = exactArithmetic(arena, 'mul', days, integerConstant(arena, ticks), length).column;
    base = exactArithmetic(arena, 'add', values, distances, length).column;
  }
  const { column, failed } = exactArithmetic(arena, 'add', base, integerConstant(arena, amount), length);
  if (failed === 0) return column;
  const limit = integerConstant(arena, amount < 0n ? -FARTHEST : FARTHEST);
  return withValidity(choose(arena, failed, limit, column, length), values.validity);
}

interface Cursor {
  readonly read: Reader;
  row: number;
}

export class RangeKeys {
  readonly #order: BoundSortKey;
  readonly #parts: readonly KeyPart[];
  readonly #wavers: boolean;
  /** Each row's key, partition and value. */
  readonly #rowBuffer: RowBuffer;
  readonly #read: Reader;
  #floor = 0;

  constructor(windowInput: WindowInput, window: BoundWindow) {
    const { partitionBy, orderBy } = window;
    const order = orderBy[0]!;
    const { type } = order.expression;
    const wideType = storageOf(type) === StorageType.F64 ? type : decimal(MAX_PRECISION, 0);
    this.#order = order;
    this.#parts = [PARTITION, { ...keyPartOf(order), type: wideType }];
    this.#wavers = wavers(window);
    const types = partitionBy.map((key) => key.type);
    const marker = windowInput.own(new RunMarker(windowInput.context.account, types));
    const count = bitCounter();
    this.#rowBuffer = windowInput.rowBuffer(({ arena, evaluation, batch: { length } }) => {
      const keys = partitionBy.map((key) => evaluation.evaluate(key));
      const columns = [count(arena, marker.mark(arena, keys, length), length), evaluation.evaluate(order.expression)];
      return { length, columns: [encodeSortKeys(arena, this.#parts, columns, length), ...columns] };
    });
    this.#read = this.#rowBuffer.reader();
  }

  bound(side: 'starts' | 'ends', offset: FrameOffset): FrameBound {
    const cursor = { read: this.#rowBuffer.reader(), row: 0 };
    return async ({ arena, start, length }) => {
      const [, partitions, values] = (await this.#read(start))!.columns;
      const shifted = shift(arena, values!, this.#order, offset);
      const goals = encodeSortKeys(arena, this.#parts, [partitions!, shifted], length);
      const rows = arena.allocate(8 * length);
      for (let from = 0, to = length; from < length; from = to) {
        if (this.#wavers) {
          to = arena.kernels.endOfAscent(goals.values, goals.offsets, from, length);
          await rewind(arena, cursor, slice(arena, goals, from, 1), this.#floor);
        }
        await advance(arena, cursor, side === 'ends', slice(arena, goals, from, to - from), rows + 8 * from);
      }
      return rows;
    };
  }

  /** Lets go of rows that no span is in any more, and that no bound can fall on. */
  dropBefore(row: number): void {
    this.#floor = row;
    this.#rowBuffer.dropBefore(row);
  }
}

/** Moves a cursor back to the start of a chunk that begins below a goal, or of the one that holds `floor`. */
async function rewind(arena: Arena, cursor: Cursor, goal: Column, floor: number): Promise<void> {
  cursor.row = Math.max(cursor.row, floor);
  while (cursor.row > floor) {
    const { start, columns } = (await cursor.read(cursor.row - 1))!;
    cursor.row = start;
    if (countBits(arena, compare(arena, 'lt', columns[0]!, goal, 1).values, 1) > 0) return;
  }
}

/** Moves a cursor on to each of some ascending goals, or `beyond` it, and notes where it stood. */
async function advance(
  arena: Arena,
  cursor: Cursor,
  beyond: boolean,
  goals: Column,
  target: RowNumbers,
): Promise<void> {
  const { heap, kernels } = arena;
  const { length } = goals;
  for (let done = 0; done < length; ) {
    const chunk = await cursor.read(cursor.row);
    if (!chunk) {
      heap.view(BigInt64Array, target, length).fill(BigInt(cursor.row), done);
      return;
    }
    const keys = chunk.columns[0]!;
    const among = [keys.values, keys.offsets, chunk.start, cursor.row - chunk.start, keys.length] as const;
    done = kernels.findSortedKeys(target, beyond, goals.values, goals.offsets, done, length, ...among);
    cursor.row = done < length ? chunk.end : rowAt(heap, target, length - 1);
  }
}
