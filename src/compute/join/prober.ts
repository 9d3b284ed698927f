import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { columnsOf } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import { splitRows } from '../column/batch-limits.js';
import { either, filledBits, invert, selectBits } from '../column/bitmap.js';
import {
  type Batch,
  bitmapBytes,
  type Column,
  int32Column,
  makeColumn,
  makeEncoded,
  type Selection,
  withValidity,
} from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { sliceBatch, take, takeBits, takeRows } from '../column/take.js';
import type { Context } from '../context.js';
import { compareWithZero } from '../elementwise/compare.js';
import { Evaluator } from '../expression/evaluator.js';
import { findChains, type JoinInput, type JoinTable, keysOf } from './table.js';

/** Any kind of join, in terms of the side that is held in a table and the side that streams past it. */
export interface JoinSpec {
  readonly probe: JoinInput;
  readonly build: JoinInput;
  /** Over the columns of both sides, whose names differ. */
  readonly where: BoundExpression | undefined;
  /** Whether matching pairs come out. */
  readonly pairs: boolean;
  /** Which rows of each side come out alone. `'marked'` is all of them, with a column that says if they matched. */
  readonly probeRows: 'none' | 'matched' | 'unmatched' | 'marked';
  readonly buildRows: 'none' | 'matched' | 'unmatched';
  /** Columns of either side, by name. A name that neither has is the mark. */
  readonly output: Schema;
  /** As in SQL's IN: when the mark of a row that did not match is null and not false. */
  readonly unknown: 'never' | 'for null keys' | 'always';
}

interface Pairs {
  readonly probe: Selection;
  readonly build: Selection;
}

/** What a listed pair takes while it is tested: its two row numbers, before and after, and a value of each side. */
const BYTES_PER_PAIR = 32;

const part = ({ rows }: Selection, start: number, count: number): Selection => ({ rows: rows + 4 * start, count });

/** Build rows by their numbers. Byte strings are not copied: the table's column serves as their dictionary. */
function refer(arena: Arena, column: Column, selection: Selection): Column {
  if (column.storage !== StorageType.Bytes) return take(arena, column, selection);
  return makeEncoded(selection.count, takeBits(arena, column.validity, selection), selection.rows, entriesOf(column));
}

const entries = new WeakMap<Column, Column>();

/** Always the same object for a column, since what is known of a dictionary is kept by its identity. */
function entriesOf(column: Column): Column {
  if (!entries.has(column)) entries.set(column, withValidity(column, 0));
  return entries.get(column)!;
}

/** Joins batches with tables, on one thread. Each batch that it yields is borrowed until the next. */
export class Prober extends Composite {
  readonly #context: Context;
  readonly #spec: JoinSpec;
  readonly #keys: Evaluator;
  readonly #where: Evaluator;
  readonly #arenas: Record<'batch' | 'candidates' | 'test' | 'output', Arena>;
  /** For each output column, its place among the probe side's columns and then the build side's; -1 for the mark. */
  readonly #sources: number[];
  /** The places of the columns that `where` reads. */
  readonly #tested: number[];

  constructor(context: Context, spec: JoinSpec) {
    super();
    const all = [...spec.probe.schema, ...spec.build.schema];
    const placeOf = (name: string): number => all.findIndex((field) => field.name === name);
    this.#context = context;
    this.#spec = spec;
    this.#keys = this.own(new Evaluator(context.account, spec.probe.schema));
    this.#where = this.own(new Evaluator(context.account, all));
    const arena = (): Arena => this.own(new Arena(context.account));
    this.#arenas = { batch: arena(), candidates: arena(), test: arena(), output: arena() };
    this.#sources = spec.output.map(({ name }) => placeOf(name));
    this.#tested = [...(spec.where ? columnsOf(spec.where) : [])].map(placeOf);
  }

  /** Joins a batch with a table that is the whole build side. It yields undefined where a long search may pause. */
  *join(table: JoinTable, batch: Batch): Generator<Batch | undefined, void> {
    const matched = yield* this.match(table, batch, 0);
    const alone = this.probeRows(batch, matched);
    if (alone) yield alone;
  }

  /** Yields a batch's pairs, and returns a bit for each of its rows that has matched, here or in `before` (or 0). */
  *match(table: JoinTable, batch: Batch, before: Address): Generator<Batch | undefined, Address> {
    const { where, pairs, probeRows, buildRows, probe } = this.#spec;
    const arena = this.#arenas.batch;
    const { length } = batch;
    arena.reset();
    const matched = filledBits(arena, length, false);
    if (before !== 0) arena.kernels.copy(matched, before, bitmapBytes(length));
    if (table.rows.length === 0) return matched;
    const cursors = findChains(arena, table, keysOf(arena, this.#keys.over(arena, batch), probe, length), length);
    if (where) {
      const settled = pairs || buildRows !== 'none' ? 0 : matched;
      for (const candidates of this.#candidates(table, batch, cursors, settled)) {
        for (const kept of this.#test(table, batch, candidates, where)) {
          if (!kept) {
            yield undefined;
            continue;
          }
          if (probeRows !== 'none') arena.kernels.setRowBits(matched, kept.probe.rows, kept.probe.count);
          if (buildRows !== 'none') arena.kernels.flagRows(table.matched, kept.build.rows, kept.build.count);
          if (pairs) yield* this.#output(table, batch, kept);
          yield undefined;
        }
      }
      return matched;
    }
    if (buildRows !== 'none') arena.kernels.flagChains(table.matched, cursors, table.next, length);
    const found = probeRows === 'none' ? 0 : compareWithZero(arena, 'neq', int32Column(cursors, length), length).values;
    if (pairs)
      for (const candidates of this.#candidates(table, batch, cursors, 0))
        yield* this.#output(table, batch, candidates);
    return either(arena, matched, found, length) || matched;
  }

  /** The rows of a batch that come out alone, once they have met the whole build side. Call it right after `match`. */
  probeRows(batch: Batch, matched: Address): Batch | undefined {
    const { probeRows, unknown, probe } = this.#spec;
    const arena = this.#arenas.batch;
    const { length } = batch;
    if (probeRows === 'none') return undefined;
    if (probeRows !== 'marked')
      return this.#alone(arena, batch, 0, probeRows === 'matched' ? matched : invert(arena, matched, length));
    const keyed =
      unknown === 'for null keys' ? keysOf(arena, this.#keys.over(arena, batch), probe, length).validity : 0;
    const mark = makeColumn(StorageType.Bit, length, unknown === 'always' ? matched : keyed, matched);
    return { length, columns: this.#sources.map((source) => batch.columns[source] ?? mark) };
  }

  /** The rows of a table that come out alone, once it has met the whole probe side. */
  *buildRows({ rows, matched }: JoinTable): Generator<Batch | undefined, void> {
    const { buildRows, probe } = this.#spec;
    const arena = this.#arenas.batch;
    for (const { start, count } of buildRows === 'none' ? [] : splitRows(arena, rows, this.#context.limits)) {
      arena.reset();
      const bits = arena.allocate(bitmapBytes(count));
      arena.kernels.bytesToBits(bits, matched + start, count);
      const wanted = buildRows === 'matched' ? bits : invert(arena, bits, count);
      yield this.#alone(arena, sliceBatch(arena, rows, start, count), probe.schema.length, wanted);
    }
  }

  /** The pairs with equal keys, in lists of a bounded length, however many one row has. */
  *#candidates(table: JoinTable, batch: Batch, cursors: Address, settled: Address): Generator<Pairs, void> {
    const { limits } = this.#context;
    const arena = this.#arenas.candidates;
    const { kernels, heap } = arena;
    const most = table.unique ? 0 : Math.min(limits.rows, Math.ceil(limits.bytes / BYTES_PER_PAIR));
    const capacity = Math.max(batch.length, most);
    for (let row = 0, more = true; more; arena.reset()) {
      const [probeRows, buildRows] = [arena.allocate(4 * capacity), arena.allocate(4 * capacity)];
      const count = table.unique
        ? kernels.onlyPairs(probeRows, buildRows, cursors, batch.length)
        : kernels.nextPairs(probeRows, buildRows, capacity, cursors, table.next, settled, row, batch.length);
      more = !table.unique && count === capacity;
      row = more ? heap.u32(probeRows + 4 * (count - 1)) : 0;
      yield { probe: { rows: probeRows, count }, build: { rows: buildRows, count } };
    }
  }

  /** Cuts pairs into pieces whose columns at `sources` stay within a batch's limits. Each has `arena` to itself. */
  *#pieces(arena: Arena, table: JoinTable, batch: Batch, pairs: Pairs, sources: number[]): Generator<Pairs, void> {
    const { limits } = this.#context;
    const used = ({ length, columns }: Batch, first: number): Batch => ({
      length,
      columns: sources.flatMap((source) => columns[source - first] ?? []),
    });
    const [probeSide, buildSide] = [used(batch, 0), used(table.rows, batch.columns.length)];
    const { probe, build } = pairs;
    // Where no probe row is repeated, that side cannot outgrow its batch.
    for (const outer of table.unique
      ? [{ start: 0, count: probe.count }]
      : splitRows(arena, probeSide, limits, probe)) {
      for (const { start, count } of splitRows(arena, buildSide, limits, part(build, outer.start, outer.count))) {
        yield { probe: part(probe, outer.start + start, count), build: part(build, outer.start + start, count) };
        arena.reset();
      }
    }
  }

  #column(arena: Arena, table: JoinTable, batch: Batch, { probe, build }: Pairs, source: number): Column {
    const column = batch.columns[source];
    if (!column) return refer(arena, table.rows.columns[source - batch.columns.length]!, build);
    return table.unique && probe.count === batch.length ? column : take(arena, column, probe);
  }

  *#output(table: JoinTable, batch: Batch, pairs: Pairs): Generator<Batch, void> {
    const arena = this.#arenas.output;
    for (const piece of this.#pieces(arena, table, batch, pairs, this.#sources)) {
      const columns = this.#sources.map((source) => this.#column(arena, table, batch, piece, source));
      yield { length: piece.probe.count, columns };
    }
  }

  /**
   * The pairs that meet a condition, and undefined where a long test may pause. Only its own columns size the pieces,
   * so wide rows do not slow the search.
   */
  *#test(table: JoinTable, batch: Batch, pairs: Pairs, where: BoundExpression): Generator<Pairs | undefined, void> {
    const arena = this.#arenas.test;
    for (const piece of this.#pieces(arena, table, batch, pairs, this.#tested)) {
      const { count } = piece.probe;
      const gathered: Column[] = [];
      const evaluation = this.#where.overLazy(arena, count, (source) => {
        gathered[source] ??= this.#column(arena, table, batch, piece, source);
        return gathered[source];
      });
      const kept = selectBits(arena, yield* evaluation.testInSlices(where, 0, this.#context.limits), count);
      yield { probe: takeRows(arena, piece.probe, kept), build: takeRows(arena, piece.build, kept) };
    }
  }

  /** Some rows of the side whose columns start at `first`, with nulls for the other. */
  #alone(arena: Arena, side: Batch, first: number, bits: Address): Batch | undefined {
    const selection = selectBits(arena, bits, side.length);
    const { count } = selection;
    if (count === 0) return undefined;
    const columns = this.#sources.map((source, position) => {
      const column = side.columns[source - first];
      if (!column) return nullColumn(arena, this.#spec.output[position]!.type, count);
      return count === side.length ? column : take(arena, column, selection);
    });
    return { length: count, columns };
  }
}
