// The formats that can be read from a stream. The encoders are in exec/sinks/formats.ts; these are here because each is
// a source of the API, which checks its own options.

import { planReading } from '../../exec/sources/stream-inputs.js';
import type { ByteStream } from '../../io/fetch/byte-stream.js';
import {
  parquetSource,
  type ScanArrowOptions,
  type ScanCsvOptions,
  type ScanNdjsonOptions,
  type ScanParquetOptions,
} from '../sources/scan-options.js';
import { scanArrow, scanCsv, scanNdjson } from '../sources/scans.js';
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
  parquet: (bytes, options) => new Pipeline(planReading(parquetSource(bytes, options))),
};
