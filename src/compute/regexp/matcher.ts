import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { groupsOf, type RegExpGroups } from '../../plan/functions/regexp-groups.js';
import { countBits, either, filledBits, selectBits } from '../column/bitmap.js';
import { bitmapBytes, type Column } from '../column/column.js';
import { stringsAt } from '../text/js-strings.js';
import { type Automaton, buildAutomaton } from './automaton.js';
import { searchEach } from './backtracking.js';
import { compileProgram, type RegExpProgram } from './program.js';
import { leastLength, parseRegExp, requiredText } from './syntax.js';

/** Tests texts against a regular expression: with an automaton where that can decide, and otherwise with JavaScript's. */
export class RegExpMatcher {
  /** UTF-8 that every text with a match holds, if that is worth a search of its own. */
  readonly required: Buffer | undefined;
  /** No match has fewer characters. */
  readonly leastLength: number;
  readonly regExp: RegExp;
  readonly groups: RegExpGroups;
  /** For finding the matches themselves in a kernel, if that was asked for and the pattern allows it. */
  readonly program: RegExpProgram | undefined;
  readonly #automaton: Automaton | undefined;
  #undecidedShare: number;
  #likelyShare = 1;

  constructor(source: string, flags: string, findsMatches: boolean) {
    const root = parseRegExp(source, flags);
    const required = Buffer.from(root ? requiredText(root) : '');
    this.regExp = new RegExp(source, flags);
    this.groups = groupsOf(this.regExp);
    this.leastLength = root ? leastLength(root) : 0;
    this.program = root && findsMatches ? compileProgram(root, flags) : undefined;
    this.#automaton = root && buildAutomaton(root, flags);
    this.#undecidedShare = this.#automaton?.decidesAll ? 0 : 1;
    // Most texts hold any one byte, so looking for it pays only before the slower way.
    this.required = required.length > (this.#automaton ? 1 : 0) ? required : undefined;
  }

  /** The part of the next texts that JavaScript is likely to get, going by the latest. Before any, it is the most. */
  get undecidedShare(): number {
    return this.#undecidedShare;
  }

  /** The same for the texts that `narrow` keeps. */
  get likelyShare(): number {
    return this.#likelyShare;
  }

  /** A bit for each of the `candidates` (0 for all) in which a match is found. The texts have no dictionary. */
  test(arena: Arena, texts: Column, candidates: Address): Address {
    const { regExp } = this;
    const { matched, undecided } = this.#decide(arena, texts, candidates);
    const selection = selectBits(arena, undecided, texts.length);
    const results = searchEach('matches', regExp, stringsAt(arena, texts, selection), (text) => regExp.test(text));
    const rows = arena.heap.view(Uint32Array, selection.rows, selection.count);
    const bits = arena.heap.bytes(matched, bitmapBytes(texts.length));
    for (let index = 0; index < rows.length; index++) {
      if (results[index]) bits[rows[index]! >> 3]! |= 1 << (rows[index]! & 7);
    }
    return matched;
  }

  /** As `test`, but it keeps the texts that only JavaScript could rule out. The result may be 0, for all. */
  narrow(arena: Arena, texts: Column, candidates: Address): Address {
    const { matched, undecided } = this.#decide(arena, texts, candidates);
    const likely = either(arena, matched, undecided, texts.length);
    if (texts.length > 0) this.#likelyShare = countBits(arena, likely, texts.length) / texts.length;
    return likely;
  }

  #decide(arena: Arena, texts: Column, candidates: Address): { matched: Address; undecided: Address } {
    const { length, values, offsets } = texts;
    const matched = filledBits(arena, length, false);
    if (!this.#automaton) return { matched, undecided: candidates };
    const { table, backward } = this.#automaton;
    const undecided = filledBits(arena, length, false);
    const { rows, count } = selectBits(arena, candidates, length);
    arena.kernels.runAutomaton(matched, undecided, arena.copyOf(table), backward, values, offsets, rows, count);
    if (count > 0) this.#undecidedShare = countBits(arena, undecided, length) / count;
    return { matched, undecided };
  }
}
