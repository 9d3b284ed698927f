import { SpillwayError } from '../../errors/spillway-error.js';
import { type Literal, toLiteral } from './literals.js';

/** A list within these bounds stands in the plan, of which every thread gets a copy. */
const SHORT = { values: 1024, bytes: 256 * 1024 };
/** Repeats of this many values are dropped on sight. A set of all values would take several times what they do. */
const REMEMBERED_VALUES = 2 ** 16;
/** The index of a stored list has 24 bits for a value's place. */
const MAX_VALUES = 16_000_000;

type Primitive = null | boolean | number | bigint | string;

/** The values of an `isIn`, in no set order. Most take one word each, where a `Literal` would take ten. */
export class LiteralList implements Iterable<Literal> {
  /** The size of all texts and byte strings. */
  bytes = 0;
  hasNull = false;
  /** The first value that is not null. */
  sample: Literal | undefined;
  readonly #primitives: Primitive[] = [];
  readonly #dates: number[] = [];
  readonly #others: Literal[] = [];

  /** Captures JavaScript values, so that changing them afterwards does not change the plan. `check` sees each first. */
  static of(
    values: Iterable<unknown>,
    check: (value: unknown) => Literal = toLiteral,
  ): readonly Literal[] | LiteralList {
    const list = new LiteralList();
    const first: Literal[] = [];
    const seen = new Map<Literal['kind'], Set<unknown>>();
    for (const value of values) {
      const literal = check(value);
      const known = seen.get(literal.kind) ?? seen.set(literal.kind, new Set()).get(literal.kind)!;
      const key = typeof value === 'object' && 'value' in literal ? literal.value : value;
      if (known.has(key)) continue;
      if (known.size < REMEMBERED_VALUES) known.add(key);
      if (first.length < SHORT.values) first.push(literal);
      list.#add(value, literal);
    }
    return list.length > SHORT.values || list.bytes > SHORT.bytes ? list : first;
  }

  get length(): number {
    return this.#primitives.length + this.#dates.length + this.#others.length;
  }

  *[Symbol.iterator](): Iterator<Literal> {
    for (const value of this.#primitives) yield toLiteral(value);
    for (const time of this.#dates) yield toLiteral(new Date(time));
    yield* this.#others;
  }

  #add(value: unknown, literal: Literal): void {
    if (this.length === MAX_VALUES) {
      throw new SpillwayError(
        'LIMIT_EXCEEDED',
        `isIn() takes a list of at most ${MAX_VALUES} values. Give it a pipeline of one column instead.`,
      );
    }
    if (literal.kind === 'null') this.hasNull = true;
    else this.sample ??= literal;
    if (literal.kind === 'text') this.bytes += Buffer.byteLength(literal.value);
    if (literal.kind === 'bytes') this.bytes += literal.value.length / 2;
    if (typeof value !== 'object') this.#primitives.push(value as Primitive);
    else if (value instanceof Date && !('epochNanoseconds' in value)) this.#dates.push(value.getTime());
    else this.#others.push(literal);
  }
}
