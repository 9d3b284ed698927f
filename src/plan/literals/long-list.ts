import { type DataType, typeName } from '../../types/data-type.js';
import type { LiteralList } from './literal-list.js';
import type { Literal } from './literals.js';
import { toLiteral } from './literals.js';
import type { Scalar } from './scalars.js';

/** Where the values of a long list and their hash index are in the heap. */
export interface StoredList {
  readonly values: number;
  readonly offsets: number;
  readonly slots: number;
  readonly slotCount: number;
}

/** The values of a list other than null, in ascending order. */
export interface Ascending<Value> {
  readonly length: number;
  at(index: number): Value | undefined;
}

/** A list of thousands of values would bury the rest of a plan. */
export const MAX_SHOWN_VALUES = 10;

type Literals = Iterable<Literal> & Pick<LiteralList, 'length' | 'hasNull' | 'bytes'>;

const listNumbers = new WeakMap<Literals, number>();
let lists = 0;

/**
 * The values of an `isIn` that are too many to stand in a plan. The run stores them in the heap once, for all threads.
 * Only the public fields, which are plain data, reach a worker.
 */
export class LongList {
  /** The same for the same values as the same type. */
  readonly id: string;
  readonly type: DataType;
  /** At least the number of different values. */
  readonly length: number;
  readonly hasNull: boolean;
  /** The first few values. */
  readonly shown: readonly Scalar[];
  stored: StoredList | undefined;
  readonly #literals: Literals;
  readonly #place: (literal: Literal) => Scalar | undefined;
  #ascending: Ascending<Scalar> | undefined;

  /** `place` gives a literal as a value of the type, or undefined if none equals it. */
  constructor(literals: Literals, type: DataType, place: (literal: Literal) => Scalar | undefined) {
    if (!listNumbers.has(literals)) listNumbers.set(literals, ++lists);
    this.id = `${listNumbers.get(literals)} ${typeName(type)}`;
    this.type = type;
    this.length = literals.length;
    this.hasNull = literals.hasNull;
    this.#literals = literals;
    this.#place = place;
    const shown: Scalar[] = [];
    let seen = 0;
    for (const literal of literals) {
      const value = place(literal);
      if (value !== undefined) shown.push(value);
      if (++seen === MAX_SHOWN_VALUES) break;
    }
    this.shown = shown;
  }

  /** A list of values that are placed already, as another process has them from `scalars`. */
  static of(
    scalars: readonly NonNullable<Scalar>[],
    { type, hasNull, bytes }: Pick<LongList, 'type' | 'hasNull' | 'bytes'>,
  ): LongList {
    const literals = {
      length: Math.max(1, scalars.length),
      hasNull,
      bytes,
      *[Symbol.iterator]() {
        for (const value of scalars) yield toLiteral(value);
      },
    };
    return new LongList(literals, type, (literal) => ('value' in literal ? literal.value : null));
  }

  /** At least the size of all texts and byte strings. */
  get bytes(): number {
    return this.#literals.bytes;
  }

  /** Known once the list is stored, and only on the calling thread. */
  get ascending(): Ascending<Scalar> | undefined {
    return this.#ascending;
  }

  /** The values other than null. It throws at a literal that does not suit the type. */
  *scalars(): Generator<NonNullable<Scalar>, void> {
    for (const literal of this.#literals) {
      const value = this.#place(literal);
      if (value !== undefined && value !== null) yield value;
    }
  }

  setStored(stored: StoredList, ascending: Ascending<Scalar>): void {
    this.stored = stored;
    this.#ascending = ascending;
  }
}

/** It does not ask for the class, which a worker's copy has lost. */
export function isLong(values: readonly Scalar[] | LongList): values is LongList {
  return !Array.isArray(values);
}
