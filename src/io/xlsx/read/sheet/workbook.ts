// What a workbook says of its sheets: their names and parts, the styles of their cells, and how dates are counted.
import { posix } from 'node:path';
import { describeValue } from '../../../../errors/messages.js';
import { SpillwayError } from '../../../../errors/spillway-error.js';
import { formatSize, MIB } from '../../../../memory/sizes.js';
import { APPLICATION } from '../../parts.js';
import { continuedSheets, type ListedSheet } from '../../sheet-names.js';
import type { Archive } from '../archive/archive.js';
import { checkCount, damaged, limitExceeded } from '../archive/limits.js';
import { refuseOtherArchive } from '../archive/other-formats.js';
import { decodeText, decodeXml, isTrue, localName, type XmlAttributes, XmlReader } from '../archive/xml.js';
import { builtInFormat, type NumberFormat, parseFormat } from './number-formats.js';
import type { DateSystem } from './serials.js';

export interface SheetEntry extends ListedSheet {
  /** Undefined for a sheet that has no cells, such as a chart. */
  readonly path: string | undefined;
  readonly isHidden: boolean;
}

export interface CellStyle {
  readonly format: NumberFormat;
  /** Whether text was entered after an apostrophe, so that it is never taken for a number. */
  readonly isQuoted: boolean;
}

export interface Workbook {
  readonly archive: Archive;
  readonly sheets: readonly SheetEntry[];
  readonly styles: readonly CellStyle[];
  readonly sharedStringsPath: string | undefined;
  readonly dateSystem: DateSystem;
  /** Whether its writer left the formulas to be calculated when it is opened. */
  readonly awaitsCalculation: boolean;
  /** Whether it is as `writeXlsx` left it, with nothing but a header and rows. */
  readonly isOurs: boolean;
  /** The parts of the sheets that have been found to have no merged cells, and need not be searched again. */
  readonly unmerged: Set<string>;
}

interface Relationship {
  /** The last word of its type, which strict and transitional OOXML agree on. */
  readonly kind: string;
  readonly path: string;
}

type Pause = () => Promise<void> | undefined;

/** What is kept of the parts that describe the sheets is held outside the budget. */
const LARGEST_PART = 64 * MIB;
const MOST_LISTED_SHEETS = 30;

export async function readWorkbook(archive: Archive, pause: Pause): Promise<Workbook> {
  const path = findPath(await readRelationships(archive, '', pause), 'officeDocument') ?? 'xl/workbook.xml';
  if (!archive.has(path) || !path.endsWith('.xml')) throw refuseOtherArchive(archive.paths);
  const parts = await readRelationships(archive, path, pause);
  const sheets: SheetEntry[] = [];
  const settings = new Map<string, XmlAttributes>();
  await visitElements(archive, path, pause, (name, parent, attributes) => {
    if (parent === '' && name !== 'workbook') throw refuseOtherArchive(archive.paths);
    if (parent === 'sheets' && name === 'sheet') checkCount(sheets.push(sheetOf(attributes(), parts)), 'sheets');
    if (parent === 'workbook' && /^(?:workbookPr|calcPr|fileVersion)$/.test(name)) settings.set(name, attributes());
  });
  const stylesPath = findPath(parts, 'styles');
  const stringsPath = findPath(parts, 'sharedStrings');
  const isOurs = settings.get('fileVersion')?.appName === APPLICATION && stringsPath === undefined;
  const styles = stylesPath === undefined ? [] : await readStyles(archive, stylesPath, pause);
  // We leave only floats in the general style.
  if (isOurs) styles[0] = { format: { kind: 'number', showsDecimals: true }, isQuoted: false };
  return {
    archive,
    sheets,
    styles,
    sharedStringsPath: stringsPath !== undefined && archive.has(stringsPath) ? stringsPath : undefined,
    dateSystem: isTrue(settings.get('workbookPr')?.date1904) ? 1904 : 1900,
    awaitsCalculation: isTrue(settings.get('calcPr')?.fullCalcOnLoad),
    isOurs,
    unmerged: new Set(),
  };
}

/** The sheet that is asked for. By default it is followed by those in which `writeXlsx` went on once it was full. */
export function chooseSheets(workbook: Workbook, wanted: string | number | undefined): SheetEntry[] {
  const { sheets, isOurs } = workbook;
  const sheet = findSheet(sheets, wanted);
  if (sheet?.path === undefined) {
    const which = wanted === undefined ? 'worksheet that is not hidden' : `sheet ${describeValue(wanted)}`;
    const problem = sheet ? `The ${which} has no cells` : `There is no ${which}`;
    throw new SpillwayError('NOT_FOUND', `${problem}. ${listSheets(workbook)}`);
  }
  if (wanted !== undefined || !isOurs) return [sheet];
  const run = continuedSheets(sheets.slice(sheets.indexOf(sheet)));
  const areParts = new Set(run.map(({ path }) => path?.toLowerCase())).size === run.length;
  return areParts && run.every(({ path }) => path) ? run : [sheet];
}

/** A sentence that names the sheets. */
export function listSheets({ sheets }: Workbook): string {
  if (sheets.length === 0) return 'The workbook has no sheets.';
  const listed = sheets.slice(0, MOST_LISTED_SHEETS).map(({ name, path, isHidden }, index) => {
    const remark = path === undefined ? ' (not a worksheet)' : isHidden ? ' (hidden)' : '';
    return `${index + 1} ${describeValue(name)}${remark}`;
  });
  const rest = sheets.length > listed.length ? ` and ${sheets.length - listed.length} more` : '';
  return `Pass sheet with the number or the name of one of these: ${listed.join(', ')}${rest}.`;
}

function findSheet(sheets: readonly SheetEntry[], wanted: string | number | undefined): SheetEntry | undefined {
  if (wanted === undefined) return sheets.find(({ path, isHidden }) => path !== undefined && !isHidden);
  if (typeof wanted === 'number') return sheets[wanted - 1];
  const plain = (name: string): string => name.trim().normalize().toLowerCase();
  return sheets.find(({ name }) => name === wanted) ?? sheets.find(({ name }) => plain(name) === plain(wanted));
}

function sheetOf(attributes: XmlAttributes, parts: ReadonlyMap<string, Relationship>): SheetEntry {
  const name = decodeText(attributes.name ?? '');
  const id = Object.entries(attributes).find(([key]) => localName(key) === 'id')?.[1];
  const part = parts.get(id ?? '');
  // The sheets that hold an old workbook's macros have no part.
  if (!part && id !== '') throw damaged(`the sheet ${describeValue(name)} has no part`);
  const isHidden = attributes.state === 'hidden' || attributes.state === 'veryHidden';
  return {
    name,
    id: Number(attributes.sheetId ?? 0),
    path: part?.kind === 'worksheet' ? part.path : undefined,
    isHidden,
  };
}

function findPath(parts: ReadonlyMap<string, Relationship>, kind: string): string | undefined {
  return [...parts.values()].find((part) => part.kind === kind)?.path;
}

/** The parts that one refers to, by their ids. The archive itself has the empty path. */
async function readRelationships(archive: Archive, owner: string, pause: Pause): Promise<Map<string, Relationship>> {
  const folder = posix.dirname(owner);
  const path = posix.join(folder, '_rels', `${posix.basename(owner)}.rels`);
  const parts = new Map<string, Relationship>();
  if (!archive.has(path)) return parts;
  await visitElements(archive, path, pause, (name, _, attributes) => {
    if (name !== 'Relationship') return;
    const { Id = '', Type = '', Target = '' } = attributes();
    const target = posix.resolve('/', folder, decodeXml(Target).replaceAll('\\', '/'));
    checkCount(parts.set(Id, { kind: posix.basename(Type), path: target.slice(1) }).size, 'relationships');
  });
  return parts;
}

async function readStyles(archive: Archive, path: string, pause: Pause): Promise<CellStyle[]> {
  const formats = new Map<number, NumberFormat>();
  const styles: { id: number; isQuoted: boolean }[] = [];
  await visitElements(archive, path, pause, (name, parent, attributes) => {
    if (parent === 'numFmts' && name === 'numFmt') {
      const { numFmtId, formatCode = '' } = attributes();
      checkCount(formats.set(Number(numFmtId), parseFormat(decodeXml(formatCode))).size, 'number formats');
    } else if (parent === 'cellXfs' && name === 'xf') {
      const { numFmtId = 0, quotePrefix } = attributes();
      checkCount(styles.push({ id: Number(numFmtId), isQuoted: isTrue(quotePrefix) }), 'styles');
    }
  });
  return styles.map(({ id, isQuoted }) => ({ format: formats.get(id) ?? builtInFormat(id), isQuoted }));
}

/** The parent of the outermost element is the empty name. */
async function visitElements(
  archive: Archive,
  path: string,
  pause: Pause,
  visit: (name: string, parent: string, attributes: () => XmlAttributes) => void,
): Promise<void> {
  if (archive.sizeOf(path) > LARGEST_PART)
    throw limitExceeded(`${describeValue(path)} is larger than ${formatSize(LARGEST_PART)}, which is the limit.`);
  const parents = [''];
  const xml = await XmlReader.create(path, {
    open(name, attributes) {
      visit(name, parents.at(-1)!, attributes);
      parents.push(name);
    },
    close: () => parents.pop(),
  });
  for await (const chunk of archive.chunksOf(path)) {
    xml.write(chunk);
    await pause();
  }
  xml.end();
}
