import { csvDecoder } from '../../io/csv/decoder.js';
import { jsonDecoder } from '../../io/json/decoder.js';
import { linesDecoder } from '../../io/text/lines.js';
import type { MakeDecoder } from '../../io/text/parser.js';

/** A function cannot be sent to a worker, so a fragment names its format, and each thread finds the decoder here. */
export const CHUNK_DECODERS: Readonly<Record<string, MakeDecoder>> = {
  csv: csvDecoder,
  ndjson: jsonDecoder,
  lines: linesDecoder,
};
