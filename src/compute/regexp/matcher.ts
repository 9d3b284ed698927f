import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { filledBits, selectBits } from '../column/bitmap.js';
import { bitmapBytes, type Column } from '../column/column.js';
import { decodeStrings } from '../column/strings.js';
import { take } from '../column/take.js';
import { type Automaton, buildAutomaton } from './automaton.js';
import { testEach } from './backtracking.js';
import { parseRegExp, requiredText } from './syntax.js';

/** Tests texts against a regular expression: with an automaton where that can decide, and otherwise with JavaScript's. */
export class RegExpMatcher {
  /** UTF-8 that every text with a match holds, if that is worth a search of its own. */
  readonly required: Buffer | undefined;
  readonly #regExp: RegExp;
  readonly #automaton: Automaton | undefined;
  #undecidedShare: number;

  constructor(source: string, flags: string) {
    const root = parseRegExp(source, flags);
    const required = Buffer.from(root ? requiredText(root) : '');
    this.#regExp = new RegExp(source, flags);
    this.#automaton = root && buildAutomaton(root, flags);
    this.#undecidedShare = this.#automaton?.decidesAll ? 0 : 1;
    // Most texts hold any one byte, so looking for it pays only before the slower way.
    this.required = required.length > (this.#automaton ? 1 : 0) ? required : undefined;
  }

  /** The part of the next texts that JavaScript is likely to get, going by the latest. Before any, it is the most. */
  get undecidedShare(): number {
    return this.#undecidedShare;
  }

  /** A bit for each of the `candidates` (0 for all) in which a match is found. The texts have no dictionary. */
  test(arena: Arena, texts: Column, candidates: Address): Address {
    const { length, values, offsets } = texts;
    const matched = filledBits(arena, length, false);
    let selection = selectBits(arena, candidates, length);
    if (this.#automaton) {
      const { table, backward } = this.#automaton;
      const undecided = filledBits(arena, length, false);
      const { rows, count } = selection;
      arena.kernels.runAutomaton(matched, undecided, arena.copyOf(table), backward, values, offsets, rows, count);
      selection = selectBits(arena, undecided, length);
      if (count > 0) this.#undecidedShare = selection.count / count;
    }
    if (selection.count === 0) return matched;
    const results = testEach(
      this.#regExp,
      decodeStrings(arena, selection.count === length ? texts : take(arena, texts, selection)),
    );
    const rows = arena.heap.view(Uint32Array, selection.rows, selection.count);
    const bits = arena.heap.bytes(matched, bitmapBytes(length));
    for (let index = 0; index < rows.length; index++) {
      if (results[index]) bits[rows[index]! >> 3]! |= 1 << (rows[index]! & 7);
    }
    return matched;
  }
}
