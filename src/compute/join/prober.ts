import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { columnsOf } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import { SHORT_STRING, splitRows } from '../column/batch-limits.js';
import { both, either, filledBits, invert, selectBits } from '../column/bitmap.js';
import {
  type Batch,
  bitmapBytes,
  type Column,
  int32Column,
  makeColumn,
  makeEncoded,
  offsetSpan,
  type Selection,
  widthOf,
  withValidity,
} from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { sliceBatch, take, takeBits, takeRows } from '../column/take.js';
import type { Context } from '../context.js';
import { compareWithZero } from '../elementwise/compare.js';
import type { EvalContext } from '../expression/eval-context.js';
import { Evaluator } from '../expression/evaluator.js';
import type { Chains } from './chains.js';
import { KeyLookup } from './key-lookup.js';
import { type JoinInput, keysOf } from './keys.js';
import { findRanges, type Ranges } from './range-index.js';
import type { JoinTable } from './table.js';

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

/** Lists up to `capacity` more pairs, from probe row `row` on, and returns their number. */
type ListPairs = (probeRows: Address, buildRows: Address, capacity: number, row: number) => number;

/** What a listed pair takes while it is tested: its two row numbers, before and after, and a value of each side. */
const BYTES_PER_PAIR = 32;

const part = ({ rows }: Selection, start: number, count: number): Selection => ({ rows: rows + 4 * start, count });

/** Build rows by their numbers. Byte strings are not copied: the table's column serves as their dictionary. */
function refer(arena: Arena, column: Column, selection: Selection): Column {
  if (column.storage !== StorageType.Bytes || column.dictionary) return take(arena, column, selection);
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
  readonly #lookup: KeyLookup;
  readonly #arenas: Record<'batch' | 'candidates' | 'test' | 'output', Arena>;
  /** For each output column, its place among the probe side's columns and then the build side's; -1 for the mark. */
  readonly #sources: number[];
  /** The places of the columns that `where` reads. */
  readonly #tested: number[];
  /** `#rowBytes` of the last table. */
  #sized: { chains: Chains; bytes: number } | undefined;

  constructor(context: Context, spec: JoinSpec) {
    super();
    const all = [...spec.probe.schema, ...spec.build.schema];
    const placeOf = (name: string): number => all.findIndex((field) => field.name === name);
    this.#context = context;
    this.#spec = spec;
    this.#keys = this.own(new Evaluator(context.account, spec.probe.schema));
    this.#where = this.own(new Evaluator(context.account, all));
    this.#lookup = this.own(new KeyLookup(context));
    const arena = (): Arena => this.own(new Arena(context.account));
    this.#arenas = { batch: arena(), candidates: arena(), test: arena(), output: arena() };
    this.#sources = spec.output.map(({ name }) => placeOf(name));
    this.#tested = [...(spec.where ? columnsOf(spec.where) : [])].map(placeOf);
  }

  /** Whether `joinAtOnce` can serve a table: no probe row has several pairs to test or to put out. */
  givesOneBatch(table: JoinTable, batch: Batch): boolean {
    const { where, pairs } = this.#spec;
    if (where || table.rows.length === 0) return false;
    if (!pairs) return true;
    if (this.#sized?.chains !== table.chains) this.#sized = { chains: table.chains, bytes: this.#rowBytes(table) };
    return table.chains.unique && this.#sized.bytes * batch.length <= this.#context.limits.bytes;
  }

  /** As `join`, where `givesOneBatch` holds. The probe side's columns are not copied if all its rows come out. */
  joinAtOnce(table: JoinTable, batch: Batch): Batch | undefined {
    const { pairs, probeRows, buildRows } = this.#spec;
    const arena = this.#arenas.batch;
    const { kernels } = arena;
    const { length } = batch;
    arena.reset();
    const heads = this.#headsOf(table, this.#keys.over(arena, batch), length);
    if (buildRows !== 'none') kernels.flagChains(table.matched, heads, table.chains.next, length);
    if (!pairs && probeRows === 'none') return undefined;
    const found = arena.allocate(bitmapBytes(length));
    const build = { rows: arena.allocate(4 * length), count: length };
    kernels.firstRows(found, build.rows, heads, length);
    if (!pairs) return this.probeRows(batch, found);

    const count = kernels.countBits(found, length);
    // A row without a match is paired with the table's first row, and `padded` makes that null.
    const padded = count < length && probeRows === 'unmatched' ? found : 0;
    let probe: Selection | undefined;
    if (count < length && padded === 0) {
      if (count === 0) return undefined;
      probe = selectBits(arena, found, length);
      kernels.take(4, build.rows, build.rows, probe.rows, count);
      build.count = count;
    }
    const columns: Column[] = [];
    for (const source of this.#sources) {
      const own = batch.columns[source];
      if (own) columns.push(probe ? take(arena, own, probe) : own);
      else {
        const column = refer(arena, table.rows.columns[source - batch.columns.length]!, build);
        columns.push(withValidity(column, both(arena, column.validity, padded, length)));
      }
    }
    return { length: build.count, columns };
  }

  /** Joins a batch with a table that is the whole build side. It yields undefined where a long search may pause. */
  *join(table: JoinTable, batch: Batch): Generator<Batch | undefined, void> {
    const alone = this.givesOneBatch(table, batch)
      ? this.joinAtOnce(table, batch)
      : this.probeRows(batch, yield* this.match(table, batch, 0));
    if (alone) yield alone;
  }

  /** Yields a batch's pairs, and returns a bit for each of its rows that has matched, here or in `before` (or 0). */
  *match(table: JoinTable, batch: Batch, before: Address): Generator<Batch | undefined, Address> {
    const { pairs, probeRows, buildRows, build } = this.#spec;
    const arena = this.#arenas.batch;
    const { kernels } = arena;
    const { length } = batch;
    arena.reset();
    const matched = filledBits(arena, length, false);
    if (before !== 0) kernels.copy(matched, before, bitmapBytes(length));
    if (table.rows.length === 0) return matched;
    const evaluation = this.#keys.over(arena, batch);
    const heads = this.#headsOf(table, evaluation, length);
    const ranges = table.ranges && findRanges(arena, table.ranges, build.range!, evaluation, heads, length);
    const where = ranges ? build.range!.rest : this.#spec.where;
    if (where || ranges) {
      const settled = pairs || buildRows !== 'none' ? 0 : matched;
      const list = ranges
        ? this.#inRanges(table, ranges, settled, length)
        : this.#inChains(table, heads, settled, length);
      for (const candidates of this.#candidates(table, batch, list)) {
        for (const kept of where ? this.#test(table, batch, candidates, where) : [candidates]) {
          if (kept && probeRows !== 'none') kernels.setRowBits(matched, kept.probe.rows, kept.probe.count);
          if (kept && buildRows !== 'none') kernels.flagRows(table.matched, kept.build.rows, kept.build.count);
          if (kept && pairs) yield* this.#output(table, batch, kept);
          yield undefined;
        }
      }
      return matched;
    }
    if (buildRows !== 'none') kernels.flagChains(table.matched, heads, table.chains.next, length);
    const found = probeRows === 'none' ? 0 : compareWithZero(arena, 'neq', int32Column(heads, length), length).values;
    if (pairs)
      for (const candidates of this.#candidates(table, batch, this.#inChains(table, heads, 0, length)))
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

  #headsOf(table: JoinTable, evaluation: EvalContext, length: number): Address {
    const arena = this.#arenas.batch;
    return this.#lookup.find(arena, table.chains, keysOf(arena, evaluation, this.#spec.probe, length), length);
  }

  /** About what the table's columns add to a row of the output. It is infinite if some row may add far more. */
  #rowBytes({ rows }: JoinTable): number {
    const { heap, kernels } = this.#arenas.batch;
    let bytes = 0;
    for (const source of this.#sources) {
      const column = rows.columns[source - this.#spec.probe.schema.length];
      if (!column) continue;
      if (column.storage > StorageType.Bytes) return Infinity;
      bytes += widthOf(column.storage);
      if (column.storage !== StorageType.Bytes) continue;
      const strings = column.dictionary ?? column;
      if (kernels.longestString(strings.offsets, strings.length) > SHORT_STRING) return Infinity;
      bytes += offsetSpan(heap, strings) / strings.length;
    }
    return bytes;
  }

  #inChains({ chains }: JoinTable, heads: Address, settled: Address, length: number): ListPairs {
    const { kernels } = this.#arenas.batch;
    if (chains.unique) return (probeRows, buildRows) => kernels.onlyPairs(probeRows, buildRows, heads, length);
    return (probeRows, buildRows, capacity, row) =>
      kernels.nextPairs(probeRows, buildRows, capacity, heads, chains.next, settled, row, length);
  }

  #inRanges(table: JoinTable, { starts, ends, limits }: Ranges, settled: Address, length: number): ListPairs {
    const { kernels } = this.#arenas.batch;
    const { pairs, buildRows, build } = this.#spec;
    const { second, rest } = build.range!;
    const { order, tree } = table.ranges!;
    // Where the index settles the condition and no pairs come out, one match is enough for a row.
    const isOneEnough = !pairs && !rest;
    const removeAmong = isOneEnough && buildRows !== 'none' ? table.rows.length : 0;
    const search = [starts, ends, order, tree, limits, second?.isUpper === true, second?.strict === true] as const;
    const enough = [isOneEnough && buildRows === 'none', removeAmong, settled] as const;
    return (probeRows, buildRows, capacity, row) =>
      kernels.nextRangePairs(probeRows, buildRows, capacity, ...search, ...enough, row, length);
  }

  /** The pairs that may match, in lists of a bounded length, however many one row has. */
  *#candidates({ chains: { unique } }: JoinTable, batch: Batch, list: ListPairs): Generator<Pairs, void> {
    const { limits } = this.#context;
    const arena = this.#arenas.candidates;
    const most = unique ? 0 : Math.min(limits.rows, Math.ceil(limits.bytes / BYTES_PER_PAIR));
    const capacity = Math.max(batch.length, most);
    for (let row = 0, more = true; more; arena.reset()) {
      const [probeRows, buildRows] = [arena.allocate(4 * capacity), arena.allocate(4 * capacity)];
      const count = list(probeRows, buildRows, capacity, row);
      more = !unique && count === capacity;
      row = more ? arena.heap.u32(probeRows + 4 * (count - 1)) : 0;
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
    for (const outer of table.chains.unique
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
    return table.chains.unique && probe.count === batch.length ? column : take(arena, column, probe);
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
