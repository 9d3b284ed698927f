// The formats that can be read from a stream. The encoders are in exec/sinks/formats.ts; these are here because each is a
// source of the API, which checks its own options.

import type { Source } from '../../exec/sources/source.js';
import { spooledSource } from '../../exec/sources/spooled-source.js';
import { planReading } from '../../exec/sources/stream-inputs.js';
import type { ByteStream } from '../../io/fetch/byte-stream.js';
import type { LogicalPlan } from '../../plan/logical/plan.js';
import { type ScanArrowOptions, scanArrow } from '../sources/scan-arrow.js';
import { type ScanParquetOptions, scanParquet } from '../sources/sources.js';
import { type ScanCsvOptions, type ScanNdjsonOptions, scanCsv, scanNdjson } from '../sources/text-sources.js';
import { Pipeline } from '../steps/pipeline.js';

/** The options of each format that can be read. */
export interface DecodeOptions {
  csv: ScanCsvOptions;
  ndjson: ScanNdjsonOptions;
  arrow: ScanArrowOptions;
  parquet: ScanParquetOptions;
}

/** A format that can be read. */
export type InputFormat = keyof DecodeOptions;

type Decoder<Options> = (bytes: ByteStream, options?: Options) => Pipeline;

export const DECODERS: { readonly [Format in InputFormat]: Decoder<DecodeOptions[Format]> } = {
  csv: scanCsv,
  ndjson: scanNdjson,
  arrow: scanArrow,
  parquet: decodeParquet,
};

function decodeParquet(bytes: ByteStream, options?: ScanParquetOptions): Pipeline {
  const sourceAt = (location: string | Uint8Array): Source =>
    (scanParquet(location, options).plan as Extract<LogicalPlan<Source>, { op: 'source' }>).source;
  sourceAt(new Uint8Array()); // Checks the options before the stream is read.
  return new Pipeline(planReading(bytes, spooledSource(bytes, sourceAt)));
}
