import { JsonPath } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { keepsDigits } from '../text/float-text.js';
import { type JsonTokens, MOMENT_BYTES, textOf, tokenAt } from './tokens.js';

/** What the values at one path of some JSON objects have been. */
export interface SurveyedPath {
  /** The index of an earlier path. The first path is that of the objects themselves. */
  readonly parent: number;
  /** The key, or undefined for the items of arrays, and where it first occurs. */
  readonly key: string | undefined;
  readonly keyAt: Address;
  /** `JsonSeen` flags. */
  readonly seen: number;
  readonly wholeDigits: number;
  readonly scale: number;
  readonly textBytes: number;
  /** Whether a double would change any of its numbers. */
  losesDigits: boolean;
}

/** How far a survey follows objects, which are `JsonSeen.Irregular` beyond that. */
export interface SurveyLimits {
  /** The keys of the objects themselves, and of those at any one path within. */
  readonly columns: number;
  readonly fields: number;
  readonly depth: number;
  /** A power of two, of at least four times `columns`. */
  readonly paths: number;
}

const FIRST_PATHS = 128;
/** A token, and the index of its path. */
const NUMERAL_BYTES = 12;

/** Finds the paths that some checked objects have. It makes no JavaScript value of any value in them. */
export function surveyPaths(arena: Arena, rows: JsonTokens, limits: SurveyLimits): SurveyedPath[] {
  const { heap, kernels } = arena;
  const scratch = arena.allocate(MOMENT_BYTES);
  for (let capacity = FIRST_PATHS, room = 0; ; ) {
    const [paths, table] = [arena.filled(4 * JsonPath.Words * capacity, 0), arena.filled(8 * capacity, 0)];
    const numerals = arena.allocate(4 + NUMERAL_BYTES * room);
    const work = [paths, table, capacity, numerals, room, scratch] as const;
    const count = kernels.surveyJsonPaths(
      ...work,
      rows.address,
      rows.length,
      limits.columns,
      limits.fields,
      limits.depth,
    );
    if (count < 0 && capacity < limits.paths) capacity = Math.min(8 * capacity, limits.paths);
    else if (heap.u32(numerals) > room) room = heap.u32(numerals);
    else return markLostDigits(arena, readPaths(arena, paths, Math.abs(count)), numerals);
  }
}

function readPaths({ heap }: Arena, paths: Address, count: number): SurveyedPath[] {
  return Array.from({ length: count }, (_, index) => {
    const wordAt = (word: JsonPath): number => heap.u32(paths + 4 * (JsonPath.Words * index + word));
    const key = { address: wordAt(JsonPath.Key), length: wordAt(JsonPath.KeyLength) };
    return {
      parent: wordAt(JsonPath.Parent),
      // As in the kernels, half of a surrogate pair becomes U+FFFD.
      key: key.length === 0 ? undefined : Buffer.from(JSON.parse(textOf(heap, key))).toString(),
      keyAt: key.address,
      seen: wordAt(JsonPath.Seen),
      wholeDigits: wordAt(JsonPath.WholeDigits),
      scale: wordAt(JsonPath.Scale),
      textBytes: wordAt(JsonPath.TextBytes),
      losesDigits: false,
    };
  });
}

function markLostDigits({ heap }: Arena, paths: SurveyedPath[], numerals: Address): SurveyedPath[] {
  for (let index = 0; index < heap.u32(numerals); index++) {
    const address = numerals + 4 + NUMERAL_BYTES * index;
    const path = paths[heap.u32(address + 8)]!;
    if (path.losesDigits) continue;
    const numeral = textOf(heap, tokenAt(heap, { address }, 0));
    path.losesDigits = !keepsDigits(numeral, Number(numeral));
  }
  return paths;
}
