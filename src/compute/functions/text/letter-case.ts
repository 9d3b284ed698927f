// Case changes one character for one, by Unicode's simple mappings. JavaScript has the full ones, which look at context
// and may give several characters, so the simple ones are derived from them, once.
import { isAscii } from 'node:buffer';
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import { type Column, makeColumn, offsetSpan } from '../../column/column.js';
import { compactStrings } from '../../column/strings.js';
import { checkColumnBytes } from '../../column/take.js';

type Case = 'lower' | 'upper';

const FIRST_BEYOND_ASCII = 0x80;
/** Only the first two planes have scripts with case. */
const END_OF_CASED = 0x20000;
const ENTRY_BYTES = 8;

/** The tables of `mapCharacters`. */
let tables: Record<Case, Buffer> | undefined;

const lower = (character: string): string => [...character.toLowerCase()][0]!;

function buildTables(): Record<Case, Buffer> {
  const cased: string[] = [];
  for (let point = FIRST_BEYOND_ASCII; point < END_OF_CASED; point++) {
    const character = String.fromCodePoint(point);
    if (/\p{Changes_When_Casemapped}/u.test(character)) cased.push(character);
  }
  // ß has no capital of one letter in JavaScript, but ẞ has it as its small letter.
  const capitals = new Map(cased.filter((other) => lower(other) !== other).map((other) => [lower(other), other]));
  const upper = (character: string): string =>
    [...character.toUpperCase()].length === 1 ? character.toUpperCase() : (capitals.get(character) ?? character);
  return { lower: tableOf(cased, lower), upper: tableOf(cased, upper) };
}

function tableOf(characters: readonly string[], map: (character: string) => string): Buffer {
  const changed = characters.filter((character) => map(character) !== character);
  const table = Buffer.alloc(ENTRY_BYTES * changed.length);
  for (const [index, character] of changed.entries()) {
    table.writeUInt32LE(character.codePointAt(0)!, ENTRY_BYTES * index);
    table.write(map(character), ENTRY_BYTES * index + 4);
  }
  return table;
}

/** Some UTF-8 as `changeCase` gives it in lower case. */
export function lowerCaseOf(text: Buffer): Buffer {
  return Buffer.from(Array.from(text.toString(), lower).join(''));
}

export function changeCase(arena: Arena, column: Column, wanted: Case): Column {
  const { heap, kernels } = arena;
  const { length, validity } = column;
  const texts = compactStrings(arena, column);
  const size = offsetSpan(arena.heap, texts);
  const flipped = arena.allocate(size);
  kernels.flipAsciiCase(flipped, texts.values, size, (wanted === 'lower' ? 'A' : 'a').charCodeAt(0));
  if (isAscii(heap.bytes(flipped, size)))
    return makeColumn(StorageType.Bytes, length, validity, flipped, texts.offsets);

  tables ??= buildTables();
  const [table, entries] = [arena.copyOf(tables[wanted]), tables[wanted].length / ENTRY_BYTES];
  const [target, ends] = [arena.allocate(checkColumnBytes(size + (size >>> 1))), arena.allocate(4 * (length + 1))];
  kernels.mapCharacters(target, ends, flipped, texts.offsets, table, entries, length);
  return makeColumn(StorageType.Bytes, length, validity, target, ends);
}
