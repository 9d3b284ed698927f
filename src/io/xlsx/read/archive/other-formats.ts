// Names what a file is, once it has failed to open as a workbook.
import { quote, SpillwayError } from '../../../../errors/spillway-error.js';
import { KIB } from '../../../../memory/sizes.js';
import type { StoredFile } from '../../../store/store.js';

const LOOKED_AT = 4 * KIB;
const SAVE_AS = 'Open it in a spreadsheet, and save it as an Excel Workbook (.xlsx)';

/** The container of `.xls` files and of encrypted workbooks. Its header says where its directory starts. */
const COMPOUND_FILE = { start: '\xd0\xcf\x11\xe0', headerBytes: 512, sectorShiftAt: 30, directorySectorAt: 48 };

/** By a file's first bytes, as Latin-1. */
const BY_START: readonly (readonly [RegExp, string])[] = [
  [/^$/, 'empty'],
  [/^PAR1/, 'Parquet. Use scanParquet'],
  [/^ARROW1/, 'Arrow IPC. Use scanArrow'],
  [/^%PDF-/, 'a PDF document'],
  [/^.\x8b/, 'compressed with gzip. Unpack it first'],
  [/^(?:\xef\xbb\xbf)?\s*<.*office:spreadsheet/s, `an XML spreadsheet. ${SAVE_AS}`],
  [/^(?:\xef\xbb\xbf)?\s*</, `an HTML page or XML. If it is a table, and not a sign-in or error page: ${SAVE_AS}`],
  [/^(?:\xef\xbb\xbf)?\s*[[{]\s*["{]/, 'JSON. Use scanNdjson'],
  [/^(?:\xff\xfe|\xfe\xff|[\t\n\r -\xff]+$)/, 'text, such as CSV. Use scanCsv'],
];

/** By the path of an entry. */
const BY_ENTRY: readonly (readonly [RegExp, string])[] = [
  [/^xl\/workbook\.bin$/, `a binary workbook (.xlsb). ${SAVE_AS}`],
  [/^content\.xml$/, `an OpenDocument file, such as .ods. ${SAVE_AS}`],
  [/^index\/document\.iwa$/, 'a file of Apple Numbers. Export it to Excel'],
  [/^word\//, 'a Word document'],
  [/^ppt\//, 'a PowerPoint presentation'],
];

function notXlsx(what: string, code: 'CORRUPT_DATA' | 'UNSUPPORTED' = 'CORRUPT_DATA'): SpillwayError {
  return new SpillwayError(code, `This is not an XLSX workbook: it is ${what}.`);
}

/** The error for a file that does not start as a zip archive does, or undefined if it does. */
export async function refuseOtherFile(file: StoredFile): Promise<SpillwayError | undefined> {
  const head = await bytesFrom(file, 0);
  const text = head.toString('latin1');
  if (text.startsWith('PK\x03\x04')) return undefined;
  if (text.startsWith(COMPOUND_FILE.start)) return refuseCompoundFile(file, head);
  return notXlsx(BY_START.find(([start]) => start.test(text))?.[1] ?? 'not a zip archive, as every workbook is');
}

/** The error for a zip archive that has no workbook in it. The paths are in lower case. */
export function refuseOtherArchive(paths: readonly string[]): SpillwayError {
  const known = BY_ENTRY.find(([entry]) => paths.some((path) => entry.test(path)));
  if (known) return notXlsx(known[1], 'UNSUPPORTED');
  const workbook = paths.find((path) => path.endsWith('.xlsx'));
  if (workbook) return notXlsx(`a zip archive that holds ${quote(workbook)}. Unpack it first`);
  return notXlsx('a zip archive without a workbook part');
}

async function refuseCompoundFile(file: StoredFile, head: Buffer): Promise<SpillwayError> {
  const { headerBytes, sectorShiftAt, directorySectorAt } = COMPOUND_FILE;
  const start =
    head.length < headerBytes ? 0 : (head.readUInt32LE(directorySectorAt) + 1) * 2 ** head.readUInt16LE(sectorShiftAt);
  const names = (await bytesFrom(file, start)).toString('utf16le');
  if (!/EncryptedPackage|EncryptionInfo|DataSpaces/.test(names))
    return notXlsx(`in the format of Excel 97-2003 (.xls). ${SAVE_AS}`, 'UNSUPPORTED');
  const advice = 'Open it in a spreadsheet, and save a copy that is not.';
  return new SpillwayError('UNSUPPORTED', `The workbook is protected by a password, or otherwise encrypted. ${advice}`);
}

async function bytesFrom(file: StoredFile, start: number): Promise<Buffer> {
  const bytes = Buffer.alloc(Math.max(0, Math.min(LOOKED_AT, file.size - start)));
  if (bytes.length > 0) await file.read(start, bytes);
  return bytes;
}
