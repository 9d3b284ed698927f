import { type Pipeline, scanArrow, scanCsv, scanNdjson, scanParquet } from '../../src/index.js';
import { bytesOf } from './output.js';

function format(name: string, scan: (input, options?) => Pipeline, method: string, options = {}) {
  return { name, scan, encode: (rows: Pipeline) => bytesOf(rows, method, options) };
}

export const PARQUET = format('Parquet', scanParquet, 'writeParquet');
export const CSV = format('CSV', scanCsv, 'writeCsv');
export const NDJSON = format('NDJSON', scanNdjson, 'writeNdjson');
export const ARROW = format('an Arrow file', scanArrow, 'writeArrow', { format: 'file' });
export const ARROW_STREAM = format('an Arrow stream', scanArrow, 'writeArrow', { format: 'stream' });
export const GZIP_CSV = format('gzipped CSV', scanCsv, 'writeCsv', { compression: 'gzip' });
export const GZIP_NDJSON = format('gzipped NDJSON', scanNdjson, 'writeNdjson', { compression: 'gzip' });

export const FORMATS = [PARQUET, CSV, NDJSON, ARROW];
