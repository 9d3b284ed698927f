import type { JsonParser, ParsedJson } from '../../compute/json/parser.js';
import { type JsonTokens, tokenAt } from '../../compute/json/tokens.js';
import { locate, SpillwayError } from '../../errors/spillway-error.js';
import { JsonFault } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { Region } from '../../memory/region.js';
import type { TextChunk } from '../text/chunk.js';
import type { Decode, InvalidRow } from '../text/parser.js';
import type { JsonLayout } from './cutter.js';
import { unparsedError } from './errors.js';

const BLANKS = Buffer.from(' \t');
/** The parser puts a fault at the start of a word or an escape, so one that is cut short is this near the end. */
const LONGEST_TOKEN = 6;

/** Decodes rows in a parser's way. `use` gets their tokens once they are known to be JSON in UTF-8. */
export function decodingRows<Rows>(
  parser: JsonParser,
  use: (arena: Arena, chunk: TextChunk, rows: JsonTokens) => { readonly rows: Rows } | InvalidRow,
): Decode<JsonLayout, Rows> {
  return (arena, chunk, { from, to, limits }) => {
    using region = new Region(arena.account);
    const text = { address: chunk.address + from, length: to - from };
    const inArray = chunk.details !== 'sequence';
    try {
      const parsed = parser.parseRows(arena, region, text, inArray, limits);
      const { tokens, end, unparsed } = parsed;
      if (chunk.details === 'unclosed array' && from < to && to === chunk.length) return unclosedRow(chunk, parsed);
      if (unparsed && tokens.length === 0) {
        const start = unparsed.address - chunk.address;
        const error = unparsedError(chunk, unparsed, inArray);
        // Only an unknown key is a mismatch here.
        return { start, end: start + unparsed.length, error, isFatal: error.code === 'SCHEMA_MISMATCH' };
      }
      const badByte = chunk.findBadByte(from, end - chunk.address);
      const result = badByte === undefined ? use(arena, chunk, tokens) : rowWithBadByte(chunk, tokens, badByte);
      return 'error' in result ? result : { rows: result.rows, end: end - chunk.address };
    } catch (error) {
      if (!(error instanceof SpillwayError && error.code === 'OUT_OF_MEMORY')) throw error;
      throw locate(error, chunk.placeAt(from + arena.kernels.countJsonSpace(text.address, text.length)));
    }
  };
}

/** Where a row lies in its chunk. As for the parser, it takes in the blanks that follow it. */
export function rowAt(chunk: TextChunk, rows: JsonTokens, index: number): Pick<InvalidRow, 'start' | 'end'> {
  const { address, length } = tokenAt(chunk.heap, rows, index);
  const start = address - chunk.address;
  const { bytes } = chunk;
  let end = start + length;
  while (end < bytes.length && BLANKS.includes(bytes[end]!)) end++;
  return { start, end };
}

function rowWithBadByte(chunk: TextChunk, rows: JsonTokens, offset: number): InvalidRow {
  let index = 0;
  while (index + 1 < rows.length && tokenAt(chunk.heap, rows, index + 1).address <= chunk.address + offset) index++;
  return { ...rowAt(chunk, rows, index), error: chunk.badByteError(offset) };
}

/** The last item of an array that never closes. It is an invalid row if the file was only cut short. */
function unclosedRow(chunk: TextChunk, { tokens, unparsed }: ParsedJson): InvalidRow {
  // Other rows may lie in text whose quotes or brackets do not match, so that is never passed over.
  if (
    unparsed &&
    unparsed.fault !== JsonFault.UnknownKey &&
    unparsed.faultAt < chunk.address + chunk.length - LONGEST_TOKEN
  )
    throw unparsedError(chunk, unparsed, true);
  const start = unparsed ? unparsed.address - chunk.address : tokens.length > 0 ? rowAt(chunk, tokens, 0).start : 0;
  const error = chunk.error('CORRUPT_DATA', start, 'the file ends before its array is closed.');
  return { start, end: chunk.length, error };
}
