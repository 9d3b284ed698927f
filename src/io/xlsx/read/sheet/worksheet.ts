import type { Context } from '../../../../compute/context.js';
import { damaged, type Expansion } from '../archive/limits.js';
import { XmlReader } from '../archive/xml.js';
import { CellDecoder, type SheetCell } from './cells.js';
import { type CoveredCell, MergedCells } from './merged-cells.js';
import { SharedStrings } from './shared-strings.js';
import { checkRowSize, SheetParser, type WrittenRow } from './sheet-parser.js';
import type { Workbook } from './workbook.js';

export interface SheetRow {
  readonly number: number;
  /** Those with a value, from left to right. */
  readonly cells: readonly SheetCell[];
  readonly covered: readonly CoveredCell[];
  /** About the bytes that it takes in memory. */
  readonly size: number;
}

/** About what the objects of a row or a cell take, besides its text. */
const OBJECT_BYTES = 64;

/** One pass over the rows of a sheet. */
export class Worksheet {
  readonly workbook: Workbook;
  /** Counts the XML, the text of the cells, and whatever else the reader makes of them. */
  readonly expansion: Expansion;
  /** How many bytes of XML have been parsed. */
  position = 0;
  readonly #path: string;

  constructor(workbook: Workbook, path: string, expansion: Expansion) {
    this.workbook = workbook;
    this.expansion = expansion;
    this.#path = path;
  }

  get fraction(): number {
    return this.position / Math.max(1, this.workbook.archive.sizeOf(this.#path));
  }

  /** Whether another sheet that is not hidden has more XML. */
  get hasLargerNeighbour(): boolean {
    const { archive, sheets } = this.workbook;
    const size = archive.sizeOf(this.#path);
    return sheets.some(({ path, isHidden }) => path && !isHidden && archive.has(path) && archive.sizeOf(path) > size);
  }

  /**
   * The rows of each chunk of XML. A row is decoded only when it is asked for, since shared strings can make the rows of
   * one chunk very large. Each group must be used up before the next is asked for.
   */
  async *rows(context: Context): AsyncGenerator<Iterable<SheetRow>, void> {
    const { archive, sharedStringsPath, unmerged } = this.workbook;
    this.expansion.add(archive.sizeOf(this.#path));
    using merged = new MergedCells(context, this.expansion);
    if (!unmerged.has(this.#path)) await merged.load(archive, this.#path);
    if (merged.isEmpty) unmerged.add(this.#path);
    const parser = new SheetParser();
    const xml = await XmlReader.create(this.#path, parser);
    const strings = new SharedStrings(context, archive, sharedStringsPath);
    const decoder = new CellDecoder(this.workbook, strings);
    const parsed = async (): Promise<Iterable<SheetRow>> => {
      await strings.loadThrough(parser.lastString);
      return this.#decode(parser.take(), decoder, merged);
    };
    try {
      for await (const chunk of archive.chunksOf(this.#path)) {
        xml.write(chunk);
        this.position += chunk.length;
        yield await parsed();
        await context.pause();
      }
      xml.end();
      if (!parser.hasSheetData) throw damaged('the part of the sheet is not a worksheet');
      yield await parsed();
      await strings.verify();
    } finally {
      await strings.close();
    }
  }

  *#decode(rows: readonly WrittenRow[], decoder: CellDecoder, merged: MergedCells): Generator<SheetRow, void> {
    for (const { number, cells: written } of rows) {
      const cells: SheetCell[] = [];
      let characters = 0;
      for (const each of written) {
        const cell = decoder.decode(number, each);
        if (!cell) continue;
        cells.push(cell);
        characters += cell.kind === 'number' ? each.value!.length : cell.text.length;
        checkRowSize(characters);
      }
      const covered = merged.coveredIn(number, cells);
      for (const { origin } of covered) characters += origin.text.length + OBJECT_BYTES;
      checkRowSize(characters);
      this.expansion.add(characters);
      yield { number, cells, covered, size: characters + OBJECT_BYTES * (cells.length + 1) };
    }
  }
}
