import { extname } from 'node:path';

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  '.arrow': 'application/vnd.apache.arrow.file',
  '.arrows': 'application/vnd.apache.arrow.stream',
  '.csv': 'text/csv; charset=utf-8',
  // Not the inner type with a Content-Encoding, for which stores and clients inflate the object and break its ranges.
  '.gz': 'application/gzip',
  '.ndjson': 'application/x-ndjson',
  '.parquet': 'application/vnd.apache.parquet',
  '.xlsx': 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
};

/** The media type of the format whose files end in `extension`, such as `.csv.gz`. */
export function contentTypeOf(extension: string): string | undefined {
  return CONTENT_TYPES[extname(extension) || extension];
}
