// Every flag of the command. The parser, the help and the wording of errors all go by this table. A flag that stands for
// an option of the library is that option's name in kebab case, and the library checks its value.

import type { ReadFormat } from './formats.js';

/** How the text of a flag becomes a value. */
export type FlagKind =
  /** True if it is given. */
  | 'switch'
  /** True, or with `no-` in front, false. */
  | 'boolean'
  | 'text'
  | 'number'
  /** A number if it is all digits, and otherwise text, as a size or a sheet is. */
  | 'number or text'
  /** One character, which may be spelt `\t` or `\x01`. */
  | 'character'
  /** Names of columns, with commas between. */
  | 'names'
  /** A value each time that the flag is given. */
  | 'list'
  /** An object, of one `name=value` each time that the flag is given, or as JSON. */
  | 'pairs';

export interface Flag {
  /** The library's name for it. A dot leads into a group of options. */
  readonly option: string;
  /** What follows the two dashes. */
  readonly name: string;
  readonly kind: FlagKind;
  /** What the help calls its value. */
  readonly value: string;
  readonly help: string;
  readonly short?: string;
  /** The value that `no-` in front of it gives. Without one, there is no such form. */
  readonly negated?: false | readonly [];
  /** The only formats that it applies to. */
  readonly formats?: readonly ReadFormat[];
}

/** Flags that go to one place, such as the scan or the run. */
export interface FlagGroup {
  readonly title: string;
  readonly flags: readonly Flag[];
}

function flag(option: string, kind: FlagKind, value: string, help: string, more: Partial<Flag> = {}): Flag {
  const name = option.replace(/\.|(?=[A-Z])/g, '-').toLowerCase();
  return { option, name, kind, value, help, ...(kind === 'boolean' && { negated: false }), ...more };
}

function only(formats: readonly ReadFormat[], ...flags: Flag[]): Flag[] {
  return flags.map((each) => ({ ...each, formats }));
}

const CHOOSING = [
  flag(
    'format',
    'text',
    'name',
    'csv, tsv, ndjson, parquet, arrow, xlsx, lines, delta or iceberg, if the location does not show it',
  ),
  flag('columns', 'names', 'a,b', 'read only these columns, in this order'),
];

export const INPUT: FlagGroup = { title: 'Choosing the input', flags: CHOOSING };

export const SCAN: FlagGroup = {
  title: 'Reading',
  flags: [
    ...only(
      ['csv', 'ndjson', 'parquet', 'arrow', 'xlsx', 'delta', 'iceberg'],
      flag('schema', 'pairs', 'name=type', "the type of a column, as in --schema zip=string, or a schema's JSON"),
    ),
    flag('partitions', 'pairs', 'key=type', 'the type of a key in folders such as year=2026/', { negated: false }),
    flag('fileColumn', 'text', 'name', "add a column with the path of each row's file"),
    flag('tableLog', 'text', 'ignore', 'read a Delta, Iceberg or Hudi folder as plain files'),
    ...only(['parquet'], flag('fieldIds', 'pairs', 'name=id', 'the id by which to match a renamed column')),
    ...only(
      ['parquet'],
      flag('decryption', 'text', 'file', 'JSON with footerKey and columnKeys in hex, and aadPrefix'),
    ),
    ...only(
      ['delta', 'iceberg'],
      flag('timestamp', 'text', 'time', 'read the table as it was then, such as 2026-01-31T09:30:00Z'),
      flag('relocate', 'pairs', 'from=path', 'with to=path too, where the files of a moved table were and are'),
    ),
    ...only(['delta'], flag('version', 'number', 'n', 'the version to read')),
    ...only(
      ['iceberg'],
      flag('snapshotId', 'text', 'id', 'the snapshot to read'),
      flag('ref', 'text', 'name', 'the branch or tag to read'),
    ),
    ...only(
      ['csv', 'ndjson', 'lines'],
      flag('encoding', 'text', 'name', 'such as windows-1252 or utf-16le'),
      flag('maxRowSize', 'number or text', 'size', 'the longest row (16MiB)'),
      flag('onInvalid', 'text', 'skip', 'leave out the rows that cannot be read'),
      flag('maxInvalid', 'number', 'n', 'leave out at most so many of them'),
    ),
    ...only(['csv', 'ndjson'], flag('sampleSize', 'number or text', 'size', 'the text to infer types from (1MiB)')),
    ...only(
      ['csv', 'xlsx'],
      flag('header', 'boolean', '', 'whether the first line names the columns'),
      flag('skipRows', 'number', 'n', 'the lines before the header'),
      flag('skipFooter', 'number', 'n', 'the lines at the end that are not rows'),
      flag('skipEmptyRows', 'boolean', '', 'whether empty rows are passed over'),
      flag('nullValues', 'list', 'text', 'a word that stands for null; may be repeated', { negated: [] }),
      flag('decimal', 'character', 'char', 'the decimal mark'),
      flag('thousands', 'character', 'char', 'the mark that groups digits'),
      flag('dayFirst', 'boolean', '', 'whether 01/02/2026 is in February'),
      flag('allowMissingColumns', 'switch', '', 'read a column that a file lacks as null'),
    ),
    ...only(
      ['csv'],
      flag('delimiter', 'character', 'char', 'what divides the fields, such as ; or \\t'),
      flag('quote', 'character', 'char', 'what encloses a field', { negated: false }),
      flag('escape', 'character', 'char', 'what escapes a quote inside quotes'),
      flag('comment', 'character', 'char', 'what starts a line that is passed over'),
      flag('trim', 'boolean', '', 'whether text loses the spaces around it'),
      flag('ragged', 'text', 'how', 'pad or truncate the rows that have too few or too many fields'),
      flag('unescapeFormulas', 'boolean', '', "whether text such as '=1+1 loses its '"),
    ),
    ...only(
      ['xlsx'],
      flag('sheet', 'number or text', 'name', 'the sheet, by its name or its place from 1'),
      flag('mergedCells', 'text', 'how', 'fill every cell that a merged one covers, or only the first'),
      flag('maxExpansion', 'number', 'n', 'how many times its own size a workbook may expand to (200)'),
    ),
  ],
};

export const WRITER: FlagGroup = {
  title: 'Writing',
  flags: [
    flag('partitionBy', 'names', 'a,b', 'write a folder, with subfolders such as year=2026/'),
    flag('maxFileSize', 'number or text', 'size', 'write a folder of files of about this size'),
    flag(
      'mode',
      'text',
      'name',
      'for a folder or table that has data: error, append, overwritePartitions or overwrite',
    ),
    flag('write.partSize', 'number or text', 'size', 'the size of each part of an upload to S3'),
    ...only(
      ['csv', 'ndjson', 'parquet', 'delta'],
      flag('compression', 'text', 'name', 'gzip or none, and for Parquet snappy or zstd too'),
    ),
    ...only(
      ['csv'],
      flag('delimiter', 'character', 'char', 'what divides the fields', { name: 'to-delimiter' }),
      flag('header', 'boolean', '', 'whether the first line names the columns', { name: 'to-header' }),
      flag('escapeFormulas', 'boolean', '', "whether text such as =1+1 gets a ' in front, for spreadsheets"),
      flag('bom', 'switch', '', 'start with a byte order mark, so that Excel shows accents'),
    ),
    ...only(
      ['parquet', 'delta'],
      flag('rowGroupSize', 'number or text', 'size', 'the rows of a row group, or its size'),
      flag('bloomFilters', 'names', 'a,b', 'the columns that get bloom filters'),
    ),
    ...only(
      ['xlsx'],
      flag('sheetName', 'text', 'name', 'the name of the sheet (Sheet1)'),
      flag('timeZone', 'text', 'zone', 'the zone whose clocks timestamps are shown by (UTC)'),
      flag('formats', 'pairs', 'name=format', "the number format of a column, as in --formats 'share=0.0%'"),
    ),
  ],
};

export const STORE: FlagGroup = {
  title: 'S3 (credentials come from the environment, as for the AWS CLI)',
  flags: [
    flag('endpoint', 'text', 'url', 'the address of another store, such as MinIO or R2'),
    flag('region', 'text', 'name', "the bucket's region"),
    flag('anonymous', 'switch', '', 'use no credentials, for a public bucket'),
  ],
};

export const RUN: FlagGroup = {
  title: 'Running',
  flags: [
    flag('memory', 'number or text', 'size', 'the most memory to use for data, such as 512MiB'),
    flag('threads', 'number', 'n', 'how many threads compute (all cores)'),
    flag('spill.directory', 'text', 'path', 'where to spill what does not fit in memory'),
    flag('spill.maxBytes', 'number or text', 'size', 'the most to spill'),
  ],
};

export const GENERAL: FlagGroup = {
  title: 'General',
  flags: [
    flag('quiet', 'switch', '', 'show no progress bar and no summary', { short: 'q' }),
    flag('help', 'switch', '', 'show this help', { short: 'h' }),
  ],
};

export const rowsFlag = (help: string): Flag => flag('rows', 'number', 'n', help, { short: 'n' });
export const toFlag = (help: string): Flag => flag('to', 'text', 'format', help);
export const DISTINCT: Flag = flag(
  'distinct',
  'text',
  'how',
  'estimate the distinct values (the default), or count them with exact',
);

/** The flags that a message of the library may speak of. Of two for one option, the first is meant. */
export const LIBRARY_FLAGS: readonly Flag[] = [...SCAN.flags, ...WRITER.flags, ...RUN.flags, DISTINCT];
