// An expression of one dictionary-encoded value is computed once for each entry, and its rows look their results up.
import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import { KIB, MIB } from '../../memory/sizes.js';
import { argumentsOf, canFail, remembered } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { both, countBits, selectRange } from '../column/bitmap.js';
import { concat } from '../column/builder.js';
import {
  type Column,
  holdColumn,
  int32Column,
  makeColumn,
  makeEncoded,
  makeList,
  makeStruct,
  offsetSpan,
  visitBlocks,
  withValidity,
} from '../column/column.js';
import { integerConstant, nullColumn } from '../column/operand.js';
import { bitAt } from '../column/scalars.js';
import { compactStrings } from '../column/strings.js';
import { codesOf, slice, take } from '../column/take.js';
import { choose } from '../elementwise/choose.js';
import { bitsByCode } from '../elementwise/compare.js';
import { growthOf, operandsOf, resultBytes } from './growth.js';
import { OPERANDS_AT_ONCE } from './slicer.js';

/** Batches can be cut to fit the budget and a dictionary cannot, so its results must be small or near its own size. */
const KEPT = { bytes: 256 * KIB, timesDictionary: 5 };
/** Each thread keeps results of its own, which cannot spill, so a larger dictionary is left to the rows. */
const LARGEST_DICTIONARY = 4 * MIB;
/** Nor may all the results of one evaluator take more than this part of the run's memory. */
const KEPT_SHARE = 1 / 32;
/** What an entry takes beside its text: an offset, and a number as its result. */
const ENTRY_BYTES = 12;
/** A dictionary that has served several batches is likely to serve more, so it may have this many entries a row. */
const ENTRIES_PER_ROW = 4;
/** The results of all parts are held together, so a larger expression goes through a dictionary part by part. */
const MOST_PARTS = OPERANDS_AT_ONCE;

/** These depend on more than their operands, or have no result. */
const NOT_BY_VALUE: ReadonlySet<BoundExpression['op']> = new Set(['ordinal', 'mayJoin', 'fail']);

/** The column that an expression reads, if any, and its number of parts. That is infinite if it reads anything else. */
const inputOf: (node: BoundExpression) => { column?: BoundExpression & { op: 'column' }; parts: number } = remembered(
  (node) => {
    if (node.op === 'column') return { column: node, parts: 0 };
    const inputs = argumentsOf(node).map(inputOf);
    const column = inputs.find((input) => input.column)?.column;
    if (NOT_BY_VALUE.has(node.op) || inputs.some((input) => input.column && input.column.name !== column!.name))
      return { parts: Infinity };
    return { column, parts: inputs.reduce((sum, { parts }) => sum + parts, node.op === 'literal' ? 0 : 1) };
  },
);

/** The texts that each decide an expression's value by themselves: its only column, and its only varying operand. */
export function subjectsOf(node: BoundExpression): BoundExpression[] {
  if (NOT_BY_VALUE.has(node.op) || node.op === 'isNull' || argumentsOf(node).length > MOST_PARTS) return [];
  const { column, parts } = inputOf(node);
  const varying = argumentsOf(node).filter(({ op }) => op !== 'literal');
  const subjects: BoundExpression[] = column && parts <= MOST_PARTS ? [column] : [];
  if (varying.length === 1 && varying[0]!.op !== 'column' && !canFail(varying[0]!)) subjects.push(varying[0]!);
  return subjects.filter(({ type }) => type.kind === 'string');
}

/** Computes an expression for some values of its subject. */
export type Compute = (arena: Arena, values: Column) => Column;

/** The results of one expression for the latest dictionary of its subject. */
export class DictionaryResults extends Freeable {
  readonly subject: BoundExpression;
  readonly #node: BoundExpression;
  readonly #kept: Arena;
  readonly #keptByAll: { bytes: number };
  #keptBytes = 0;
  #dictionary: Column | undefined;
  #rowsSeen = 0;
  #isRefused = false;
  /** A result for each entry, and then one for null if `#forNull` is `'last'`. */
  #results: Column | undefined;
  #forNull: 'unknown' | 'null' | 'last' = 'unknown';

  /** `keptByAll` counts the memory of its results together with that of the evaluator's others. */
  constructor(account: Account, node: BoundExpression, subject: BoundExpression, keptByAll: { bytes: number }) {
    super();
    this.#keptByAll = keptByAll;
    this.subject = subject;
    this.#node = node;
    this.#kept = new Arena(account);
  }

  /** The result for each row of the subject's column, which has a dictionary, unless the rows must compute their own. */
  lookUp(arena: Arena, column: Column, compute: Compute): Column | undefined {
    const entries = column.dictionary!;
    if (entries !== this.#dictionary) {
      this.free();
      [this.#dictionary, this.#rowsSeen, this.#isRefused] = [entries, 0, false];
    }
    if (!this.#results || (column.validity !== 0 && this.#forNull === 'unknown')) {
      const mostEntries = this.#rowsSeen === 0 ? column.length : ENTRIES_PER_ROW * (this.#rowsSeen + column.length);
      this.#rowsSeen += column.length;
      if (this.#isRefused || entries.length > mostEntries) return undefined;
      this.#isRefused = !this.#canKeep(entries) || !this.#fill(entries, column.validity !== 0, compute);
      if (this.#isRefused) return undefined;
    }
    if (column.validity === 0 || this.#forNull === 'null') return byCode(arena, this.#results!, column);
    const { length, validity, values } = column;
    const last = integerConstant(arena, BigInt(entries.length), StorageType.I32);
    const codes = choose(arena, validity, int32Column(values, length), last, length).values;
    return byCode(arena, this.#results!, makeEncoded(length, 0, codes, this.#results!));
  }

  free(): void {
    this.#kept.free();
    this.#keptByAll.bytes -= this.#keptBytes;
    this.#keptBytes = 0;
    this.#results = undefined;
  }

  get #mostKept(): number {
    return KEPT_SHARE * this.#kept.account.fairShare;
  }

  #canKeep(entries: Column): boolean {
    const size = offsetSpan(this.#kept.heap, entries);
    if (size + ENTRY_BYTES * entries.length > Math.min(LARGEST_DICTIONARY, this.#mostKept)) return false;
    const { subject } = this;
    let largest = 0;
    const rowBytes = (part: BoundExpression): number => {
      if (part === subject || part.op === 'column') return size / Math.max(1, entries.length);
      const bytes = resultBytes(part, operandsOf(part).map(rowBytes));
      if (growthOf(part)) largest = Math.max(largest, bytes);
      return bytes;
    };
    rowBytes(this.#node);
    return largest * entries.length <= KEPT.bytes + KEPT.timesDictionary * size;
  }

  /** Returns false if some entry fails or memory is short. No live row need have that entry, so the rows must tell. */
  #fill(entries: Column, withNull: boolean, compute: Compute): boolean {
    using arena = new Arena(this.#kept.account);
    try {
      const count = entries.length;
      let results = compute(
        arena,
        withNull ? concat(arena, [entries, nullColumn(arena, this.subject.type, 1)]) : entries,
      );
      const givesNull = withNull && results.validity !== 0 && !bitAt(arena.heap, results.validity, count);
      if (givesNull) results = slice(arena, results, 0, count);
      results = shareable(arena, results);
      this.free();
      const bytes = ownBytes(arena, results);
      if (this.#keptByAll.bytes + bytes > this.#mostKept) return false;
      this.#keptByAll.bytes += bytes;
      this.#keptBytes = bytes;
      this.#results = holdColumn(this.#kept, results);
      this.#forNull = givesNull ? 'null' : withNull ? 'last' : 'unknown';
      return true;
    } catch (error) {
      if (error instanceof SpillwayError && error.code !== 'LIMIT_EXCEEDED') return false;
      throw error;
    }
  }
}

/** The size of a column's blocks that only the arena is keeping. */
function ownBytes({ account: { allocator } }: Arena, column: Column): number {
  let bytes = 0;
  visitBlocks(column, (address) => {
    if (allocator.isSole(address)) bytes += allocator.capacityOf(address);
  });
  return bytes;
}

/** The same values, with codes for all their text, so that repeating a value does not repeat its bytes. */
function shareable(arena: Arena, column: Column): Column {
  const { storage, length } = column;
  const validity = countBits(arena, column.validity, length) === length ? 0 : column.validity;
  return storage === StorageType.Bytes && validity === 0
    ? withValidity(column, validity)
    : withValidity(encoded(arena, column), validity);
}

function encoded(arena: Arena, column: Column): Column {
  const { storage, length, validity, offsets, children } = column;
  if (storage === StorageType.List) return makeList(length, validity, offsets, encoded(arena, children[0]!));
  if (storage === StorageType.Struct) {
    const fields = children.map((field) => encoded(arena, field));
    return makeStruct(length, validity, fields);
  }
  if (storage !== StorageType.Bytes || column.dictionary) return column;
  return makeEncoded(
    length,
    validity,
    selectRange(arena, 0, length).rows,
    withValidity(compactStrings(arena, column), 0),
  );
}

/** The result for each row of a dictionary column, given that for each entry. */
function byCode(arena: Arena, results: Column, column: Column): Column {
  const { storage } = results;
  const { length } = column;
  const validity = both(arena, column.validity, bitsByCode(arena, results.validity, column), length);
  if (storage === StorageType.Bit)
    return makeColumn(storage, length, validity, bitsByCode(arena, results.values, column));
  // Texts are not copied, so they must last as long as the batch, even if the next dictionary comes sooner.
  if (storage >= StorageType.Bytes) holdColumn(arena, results);
  if (storage === StorageType.Bytes && !results.dictionary)
    return makeEncoded(length, validity, column.values, results);
  return withValidity(take(arena, withValidity(results, 0), codesOf(column)), validity);
}
