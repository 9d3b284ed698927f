// A kernel cannot pause, and an expression keeps the results of its parts until its batch is done. So a batch is cut
// into slices wherever a dictionary of long text, a function that makes text grow or an expression of very many parts
// would otherwise take too much time or memory at once.
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import { sizeOf } from '../../plan/bound/conditions.js';
import { remembered } from '../../plan/bound/expressions.js';
import type { BoundCall, BoundExpression } from '../../plan/bound/plan.js';
import { postOrder } from '../../plan/post-order.js';
import { type BatchLimits, flatBytes, splitRows } from '../column/batch-limits.js';
import { type Column, storageOf } from '../column/column.js';
import { matcherOf } from '../functions/text/regexps.js';
import { growthOf, operandsOf, resultBytes } from './growth.js';

/** An `and`, `or`, `when` or `coalesce` with more operands than this frees its memory after each so many. */
export const OPERANDS_AT_ONCE = 32;

/** What a row takes in each part of an expression: a value, and now and then a wider one or a selection. */
const NODE_BYTES = 12;
/** The same for a condition, whose values are bits. */
const CONDITION_BYTES = 2;
/** Working memory is reused for each batch and passed on to no one, so it may be this many times a batch's size. */
const WORKING_BATCHES = 2;
/** Kernels get through this many bytes in a small part of a second. */
const WORK = 64 * MIB;
/** A byte counts this many times for a regular expression, which may look at it again and again. */
const REGEXP_WORK = 256;
/** The same for the texts that an automaton decides, which reads a byte once. */
const AUTOMATON_WORK = 16;
/** The same for a digest, and for URLs that JavaScript parses. */
const SLOW_WORK = 16;
/** JavaScript converts floats of many digits to text and back, which counts as this many bytes for each. */
const FLOAT_TEXT_WORK = 1024;
/** `like` takes one more step a byte for each so many bytes of a pattern with `_`. */
const PATTERN_BYTES_PER_STEP = 64;
/** These read text where it lies. All else may write it out. */
const SEARCHES: ReadonlySet<string> = new Set(['contains', 'startsWith', 'endsWith', 'like']);
/** These look at no value's bytes. */
const SHALLOW: ReadonlySet<BoundExpression['op']> = new Set(['isNull', 'size', 'field', 'fail', 'mayJoin']);
/** A comparison with text of up to this many bytes takes a few steps. */
const SHORT_LITERAL = 64;
const FOLDED: ReadonlySet<BoundExpression['op']> = new Set(['and', 'or', 'when', 'coalesce']);

const isComputed = ({ op }: BoundExpression): boolean => op !== 'column' && op !== 'literal';
const hasRegExp = (node: BoundExpression): node is BoundCall => node.op === 'call' && node.options.source !== undefined;
const hasLength = ({ type }: BoundExpression): boolean => storageOf(type) >= StorageType.Bytes;

/** The work of a part for one row, apart from the bytes that it goes through. */
function fixedWork(node: BoundExpression): number {
  if (node.op !== 'cast') return 1;
  const kinds = [node.type.kind, node.args[0].type.kind];
  return kinds.includes('float') && kinds.includes('string') ? FLOAT_TEXT_WORK : 1;
}

/** Whether a part looks at few bytes of its operands, however long they are. */
function isShallow(node: BoundExpression): boolean {
  if (node.op !== 'compare') return SHALLOW.has(node.op);
  return node.args.some(
    (arg) => arg.op === 'literal' && arg.type.kind === 'string' && resultBytes(arg, []) <= SHORT_LITERAL,
  );
}

/** The operands whose results may be held together: of very many, two groups of the largest. */
function heldArguments(node: BoundExpression): readonly BoundExpression[] {
  const args = operandsOf(node);
  if (!FOLDED.has(node.op) || args.length <= 2 * OPERANDS_AT_ONCE) return args;
  const sized = args.map((argument) => ({ argument, size: sizeOf(argument) }));
  const largest = sized.sort((left, right) => right.size - left.size).slice(0, 2 * OPERANDS_AT_ONCE);
  return largest.map(({ argument }) => argument);
}

/** Finds how many rows at a time some expressions can take. */
export class Slicer {
  /** The memory and the work of a row, apart from its texts and lists. */
  readonly #fixed: { readonly memory: number; readonly work: number };
  readonly #held: ReadonlySet<BoundExpression>;
  /** The parts that go through the bytes of texts or lists, or that make them. */
  readonly #readers: readonly BoundExpression[];
  /** What those read, each part after its operands. */
  readonly #sized: readonly BoundExpression[];
  readonly #uncompiled: BoundCall[];

  /** `rowCost` is any further memory that the step takes for each row. */
  constructor(expressions: readonly BoundExpression[], rowCost = 0) {
    const roots = expressions.filter(isComputed);
    const computed = postOrder(roots, operandsOf).filter(isComputed);
    this.#held = new Set(postOrder(roots, heldArguments).filter(isComputed));
    const bytes = [...this.#held].reduce(
      (sum, { type }) => sum + (type.kind === 'bool' ? CONDITION_BYTES : NODE_BYTES),
      0,
    );
    this.#fixed = { memory: bytes + rowCost, work: computed.reduce((sum, node) => sum + fixedWork(node), 0) };
    this.#readers = computed.filter((node) => growthOf(node) || (!isShallow(node) && operandsOf(node).some(hasLength)));
    this.#sized = postOrder(this.#readers, (node) => operandsOf(node).filter(hasLength));
    this.#uncompiled = this.#readers.filter(hasRegExp);
  }

  /** Whether some part goes through the bytes of texts or lists, which costs far more than picking rows out. */
  get readsBytes(): boolean {
    return this.#readers.length > 0;
  }

  /** Whether no batch of so many rows needs to be cut, whatever they hold. */
  isIdle(limits: BatchLimits, rows = limits.rows): boolean {
    return !this.readsBytes && this.#rowsFor(limits, 0, 0) >= rows;
  }

  /** Compiles the regular expressions, which takes milliseconds for each. It yields whenever other work may run. */
  *prepare(): Generator<undefined, void> {
    for (let node = this.#uncompiled.pop(); node; node = this.#uncompiled.pop()) {
      matcherOf(node);
      yield;
    }
  }

  /** Cuts `length` rows into runs. `arena` is only for measuring. */
  slices(
    arena: Arena,
    length: number,
    columnNamed: (name: string) => Column,
    limits: BatchLimits,
  ): Iterable<{ start: number; count: number }> {
    if (length === 0) return [];
    const columns = new Map<string, { column: Column; size: number }>();
    const sizes = new Map<BoundExpression, number>();
    const sizeOfPart = (part: BoundExpression): number => sizes.get(part) ?? NODE_BYTES;
    for (const part of this.#sized) {
      if (part.op === 'column' && !columns.has(part.name)) {
        const column = columnNamed(part.name);
        columns.set(part.name, { column, size: flatBytes(arena, column, 0, length) / length });
      }
      sizes.set(
        part,
        part.op === 'column' ? columns.get(part.name)!.size : resultBytes(part, operandsOf(part).map(sizeOfPart)),
      );
    }
    let [memory, work] = [0, 0];
    for (const node of this.#readers) {
      const cost = costOf(node, sizeOfPart);
      work += cost.work;
      if (this.#held.has(node)) memory += cost.memory;
    }
    // The rows suit the average, and the bytes keep a run of long ones from coming together.
    const rows = this.#rowsFor(limits, memory, work);
    if (rows >= length) return [{ start: 0, count: length }];
    const read = [...columns.values()];
    const bytes = 2 * rows * read.reduce((sum, { size }) => sum + size, 1);
    return splitRows(arena, { length, columns: read.map(({ column }) => column) }, { rows, bytes });
  }

  #rowsFor({ bytes }: BatchLimits, memory: number, work: number): number {
    return Math.ceil(
      Math.min((WORKING_BATCHES * bytes) / (this.#fixed.memory + memory), WORK / (this.#fixed.work + work)),
    );
  }
}

/** The slicer of one expression. */
export const slicerOf = remembered((expression) => new Slicer([expression]));

/** The bytes that one part of an expression writes and looks at for a row, given the size of each part's value. */
function costOf(
  node: BoundExpression,
  sizeOfPart: (part: BoundExpression) => number,
): { memory: number; work: number } {
  const args = operandsOf(node).filter(hasLength);
  if (node.op === 'compare' && storageOf(node.args[0].type) === StorageType.Bytes)
    return { memory: 0, work: Math.min(...args.map(sizeOfPart)) };
  // A literal is stored once, so only a function that is called on one goes through it for each row.
  const read = args
    .filter((argument, position) => argument.op !== 'literal' || (node.op === 'call' && position === 0))
    .reduce((sum, argument) => sum + sizeOfPart(argument), 0);
  if (node.op !== 'call') return { memory: read, work: read };
  const work = read * stepsPerByte(node, Math.min(...args.map(sizeOfPart)));
  if (growthOf(node)) return { memory: WORKING_BATCHES * sizeOfPart(node), work: work + sizeOfPart(node) };
  return { memory: SEARCHES.has(node.fn) ? 0 : read, work };
}

/** How many times a byte that a call reads counts. `shortest` is the size of its shortest operand. */
function stepsPerByte(node: BoundCall, shortest: number): number {
  if (node.options.source !== undefined) {
    const { undecidedShare, likelyShare } = matcherOf(node);
    return Math.max(AUTOMATON_WORK, (node.fn === 'matches' ? undecidedShare : likelyShare) * REGEXP_WORK);
  }
  if (node.fn === 'like' || node.fn === 'ilike') return Math.ceil(shortest / PATTERN_BYTES_PER_STEP);
  return node.fn === 'md5' || node.fn === 'sha256' || node.fn === 'urlPart' ? SLOW_WORK : 1;
}
