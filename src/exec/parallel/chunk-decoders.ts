import { linesDecoder } from '../../io/text/lines.js';
import type { MakeDecoder } from '../../io/text/parser.js';

/** A function cannot be sent to a worker, so a fragment names its format, and each thread loads the decoder from here. */
export const CHUNK_DECODERS: Readonly<Record<string, () => Promise<MakeDecoder>>> = {
  csv: async () => (await import('../../io/csv/decoder.js')).csvDecoder,
  ndjson: async () => (await import('../../io/json/decoder.js')).jsonDecoder,
  lines: async () => linesDecoder,
};
