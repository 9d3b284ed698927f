import { StorageType } from '../../kernels/codes.js';
import { MatchPart, MatchUse } from '../../kernels/text-codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { countBits, filledBits } from '../column/bitmap.js';
import { type Column, MAX_COLUMN_BYTES, makeColumn, makeList, offsetSpan } from '../column/column.js';
import { allocateOffsets } from '../column/strings.js';
import { checkColumnBytes } from '../column/take.js';
import type { RegExpProgram } from './program.js';
import type { ReplacementPart } from './replacement.js';

/** What to make of the matches in each text. `parts` are the replacement, or the group to extract. */
export interface MatchTask {
  readonly use: MatchUse;
  readonly parts: readonly ReplacementPart[];
}

/** The kernel runs a second time if its results outgrow these guesses, which are for each byte of text. */
const LIKELY = { replacedBytes: 1.5, pieces: 0.25 };
const PART_WORDS = 3;

/** The parts as the kernel takes them. A name that no group has stands for nothing. */
function partWords(arena: Arena, parts: readonly ReplacementPart[], { names }: RegExpProgram): number[] {
  const texts = parts.map(({ kind, value }) => Buffer.from(kind === 'text' ? value : ''));
  let address = arena.copyOf(Buffer.concat(texts));
  return parts.flatMap(({ kind, value }, index) => {
    if (kind === 'side') return [value === 'before' ? MatchPart.Before : MatchPart.After, 0, 0];
    if (kind === 'text') {
      address += texts[index]!.length;
      return [MatchPart.Text, address - texts[index]!.length, address];
    }
    const number = typeof value === 'number' ? value : names.indexOf(value);
    return number < 0 ? [] : [MatchPart.Group, number, 0];
  });
}

/**
 * Does a task for the valid rows of some texts without a dictionary. Only the `candidates` (0 for all) can have a match.
 * The result means nothing in the rows that are `undecided`.
 */
export function runProgram(
  arena: Arena,
  program: RegExpProgram,
  { use, parts }: MatchTask,
  texts: Column,
  candidates: Address,
): { column: Column; undecided: Address } {
  const { heap, kernels } = arena;
  const { length, validity, values, offsets } = texts;
  const words = partWords(arena, parts, program);
  const search = [arena.copyOf(program.code), program.names.length, program.isAnchored, program.isGlobal] as const;
  const task = [use, arena.words(words), words.length / PART_WORDS] as const;
  const scratch = arena.allocate(kernels.matchScratchBytes(program.names.length));
  const [found, undecided] = [filledBits(arena, length, false), filledBits(arena, length, false)];
  const [rowEnds, totals] = [allocateOffsets(arena, length), arena.allocate(16)];
  const rows = [found, undecided, validity, candidates, values, offsets, length] as const;
  const isList = use >= MatchUse.ExtractAll;

  const size = offsetSpan(heap, texts);
  let bytes = use === MatchUse.Replace ? Math.min(Math.ceil(LIKELY.replacedBytes * size), MAX_COLUMN_BYTES) : size;
  let pieces = isList ? length + Math.ceil(LIKELY.pieces * size) : 0;
  for (;;) {
    checkColumnBytes(Math.max(bytes, 4 * pieces));
    const [target, pieceEnds] = [arena.allocate(bytes), allocateOffsets(arena, pieces)];
    kernels.useMatches(target, bytes, pieceEnds, pieces, rowEnds, totals, ...search, ...task, scratch, ...rows);
    const fits = heap.f64(totals) <= bytes && heap.f64(totals + 8) <= pieces;
    [bytes, pieces] = [heap.f64(totals), heap.f64(totals + 8)];
    if (!fits) continue;
    if (isList) {
      const items = makeColumn(StorageType.Bytes, pieces, 0, target, pieceEnds);
      return { column: makeList(length, validity, rowEnds, items), undecided };
    }
    const present = use === MatchUse.Replace ? validity : countBits(arena, found, length) === length ? 0 : found;
    return { column: makeColumn(StorageType.Bytes, length, present, target, rowEnds), undecided };
  }
}
