// Which format a file has, by its name or by its first bytes.

export const WRITTEN_FORMATS = ['csv', 'ndjson', 'parquet', 'arrow', 'xlsx', 'delta'] as const;
export const READ_FORMATS = [...WRITTEN_FORMATS, 'lines', 'iceberg'] as const;

export type WrittenFormat = (typeof WRITTEN_FORMATS)[number];
export type ReadFormat = (typeof READ_FORMATS)[number];

/** A format, and for CSV the delimiter that its name implies. */
export interface NamedFormat {
  readonly format: ReadFormat;
  readonly delimiter?: string;
}

/** The names of formats, which are extensions too. */
const BY_NAME = new Map<string, NamedFormat>([
  ...READ_FORMATS.map((format) => [format, { format }] as const),
  ['tsv', { format: 'csv', delimiter: '\t' }],
  ['tab', { format: 'csv', delimiter: '\t' }],
  ['psv', { format: 'csv', delimiter: '|' }],
  ['json', { format: 'ndjson' }],
  ['jsonl', { format: 'ndjson' }],
  ['parq', { format: 'parquet' }],
  ['pq', { format: 'parquet' }],
  ['arrows', { format: 'arrow' }],
  ['feather', { format: 'arrow' }],
  ['ipc', { format: 'arrow' }],
  ['xlsm', { format: 'xlsx' }],
]);

const ENDING = /(?:\.([a-z]+))??(?:\.(gz|gzip|zst|zstd))?\/*$/;
const ICEBERG_METADATA = /\.metadata\.json(?:\.gz)?$/;

/** So many of a file's first bytes show its format. Most are for the white space that JSON may start with. */
export const START_BYTES = 64;

const STARTS: readonly (readonly [RegExp, ReadFormat])[] = [
  [/^PAR[1E]/, 'parquet'],
  [/^(?:ARROW1|\xff{4})/, 'arrow'],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are a ZIP archive's magic number
  [/^PK\x03\x04/, 'xlsx'],
  [/^(?:\xef\xbb\xbf)?\s*(?:\[\s*)?(?:\{\s*(?:["}]|$)|\]\s*$)/, 'ndjson'],
];

/** The format that `--format` or `--to` names, or an extension does, in any letter case. */
export function formatCalled(name: string): NamedFormat | undefined {
  return BY_NAME.get(name.toLowerCase());
}

/** What the end of a path or a URL says: its format, and the extension that names its compression. */
export function endingOf(location: string): { named: NamedFormat | undefined; compression: string | undefined } {
  const path = /^https?:\/\//i.test(location) ? location.replace(/[?#].*/s, '') : location;
  const [, extension = '', compression] = ENDING.exec(path.toLowerCase())!;
  return { named: formatCalled(ICEBERG_METADATA.test(path) ? 'iceberg' : extension), compression };
}

/** What has no other format's mark is taken for CSV, whose reader says so if it is something else. */
export function formatOfBytes(start: Uint8Array): ReadFormat {
  const text = Buffer.from(start.subarray(0, START_BYTES)).toString('latin1');
  return STARTS.find(([mark]) => mark.test(text))?.[1] ?? 'csv';
}
