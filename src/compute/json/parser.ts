// JSON text to typed columns, in two passes. One kernel checks the text and notes where each value that is needed lies,
// as a token. Others then convert the tokens of one column at a time. Tokens are freed as soon as that is done.
import { JsonFault, JsonStop } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap, Span } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { BatchLimits } from '../column/batch-limits.js';
import { both, except } from '../column/bitmap.js';
import { bitmapBytes, type Column, offsetSpan, withValidity } from '../column/column.js';
import type { Checked } from '../column/operand.js';
import { readNode, tokensOf } from './columns.js';
import { pathToKey } from './key-path.js';
import { type JsonColumn, type JsonMisfit, markMisfits } from './misfit.js';
import { NodeTree } from './node-tree.js';
import type { JsonTarget } from './target.js';
import { type JsonTokens, TOKEN_BYTES } from './tokens.js';

/** A value that the parser could not get past. */
export interface UnparsedJson extends Span {
  readonly fault: JsonFault.Syntax | JsonFault.Depth | JsonFault.UnknownKey;
  /** The byte that is at fault. It is past the end of a row that is valid JSON but not an object. */
  readonly faultAt: Address;
  /** For an unknown key, the way to it. */
  readonly path: JsonMisfit['path'];
}

/** Some values that were parsed, and the next if it stopped the parser. */
export interface ParsedJson {
  readonly tokens: JsonTokens;
  /** Where the text of those values ends. */
  readonly end: Address;
  readonly unparsed: UnparsedJson | undefined;
}

/** Until text has shown otherwise, a row or an item of each list is expected in so many bytes. */
const FIRST_BYTES_PER_VALUE = 64;
/** Room is made for this much more than is expected. A batch that needs yet more ends early. */
const MARGIN = 1.25;
const SPARE_VALUES = 8;
/** How much of what was expected is still expected after a batch that had fewer values. */
const DECAY = 0.75;

/** Parses JSON as one target. It holds no memory between calls, but learns how much to make room for. */
export class JsonParser {
  readonly #tree: NodeTree;
  /** For each level of the tree, the values in a byte of text. */
  readonly #densities: number[];

  constructor(target: JsonTarget) {
    this.#tree = new NodeTree(target);
    this.#densities = this.#tree.levels.map(() => 1 / FIRST_BYTES_PER_VALUE);
  }

  /** Reads each string that is not null as one value, and stops at the first that is not. `text` has no dictionary. */
  readStrings(arena: Arena, text: Column): JsonColumn & Pick<ParsedJson, 'unparsed'> {
    using region = new Region(arena.account);
    const { tokens, unparsed } = this.#parseStrings(arena, region, text);
    return { ...this.convert(arena, tokens, text.validity), unparsed };
  }

  /**
   * As `readStrings`, for a declared type, but goes on past the strings that are not JSON or do not fit. Those fail, and
   * are null. However many they are, no string is parsed more than twice and checked once.
   */
  readAllStrings(arena: Arena, text: Column): Checked {
    const { length, values, offsets } = text;
    using region = new Region(arena.account);
    let passed = text.validity;
    let parsed = this.#parseStrings(arena, region, text);
    if (parsed.unparsed) {
      // Half a value leaves tokens behind, so the parser starts again without the strings that would stop it.
      passed = arena.allocate(bitmapBytes(length));
      arena.kernels.markJsonStrings(passed, values, offsets, text.validity, length);
      parsed = this.#parseStrings(arena, region, withValidity(text, passed));
    }
    this.#learn(arena.heap, length, Math.max(1, offsetSpan(arena.heap, text)));
    const { column, misfit } = this.convert(arena, parsed.tokens, passed);
    if (misfit) passed = except(arena, passed, markMisfits(arena, misfit, length), length);
    return {
      column: withValidity(column, both(arena, column.validity, passed, length)),
      failed: passed === text.validity ? 0 : except(arena, text.validity, passed, length),
    };
  }

  /**
   * Parses the first rows of a sequence of objects, or of a part of an array of them, into `region`. The tokens of the
   * rows, and the text, are each about within the limit of bytes, unless there is only one row.
   */
  parseRows(arena: Arena, region: Region, text: Span, inArray: boolean, limits: BatchLimits): ParsedJson {
    const { levels } = this.#tree;
    const growth = levels.reduce((sum, { width }, level) => sum + TOKEN_BYTES * width * this.#densities[level]!, 0);
    const bytes = Math.ceil(Math.min(text.length, limits.bytes / Math.max(1, growth)));
    this.#expect(bytes, 1, limits.rows);
    const parsed = this.#parse(arena, region, 1, (...tree) =>
      arena.kernels.parseJsonRows(...tree, text.address, text.length, inArray, levels[0]!.capacity, bytes),
    );
    if (parsed.tokens.length > 0) this.#learn(arena.heap, parsed.tokens.length, parsed.end - text.address);
    return parsed;
  }

  /** The column of the values that were last parsed. Only those that `validity` marks had any text. */
  convert(arena: Arena, { length }: JsonTokens, validity: Address = 0): JsonColumn {
    return readNode(arena, this.#tree, this.#tree.root, length, validity);
  }

  #parseStrings(arena: Arena, region: Region, text: Column): ParsedJson {
    const { length, values, offsets, validity } = text;
    this.#expect(offsetSpan(arena.heap, text), length, length);
    return this.#parse(arena, region, length, (...tree) =>
      arena.kernels.parseJsonStrings(...tree, values, offsets, validity, length),
    );
  }

  #expect(bytes: number, leastRows: number, mostRows: number): void {
    const { levels } = this.#tree;
    for (const [index, level] of levels.entries())
      level.capacity = Math.ceil(MARGIN * bytes * this.#densities[index]!) + (index > 0 ? SPARE_VALUES : 1);
    levels[0]!.capacity = Math.max(leastRows, Math.min(mostRows, levels[0]!.capacity));
  }

  #learn(heap: Heap, rows: number, bytes: number): void {
    for (const [index, level] of this.#tree.levels.entries()) {
      const density = Math.min(1, (index === 0 ? rows : this.#tree.itemsAt(heap, level)) / bytes);
      this.#densities[index] = Math.max(density, DECAY * this.#densities[index]!);
    }
  }

  /** Runs a kernel, and again with more room for as long as a lack of it keeps that from reading `least` values. */
  #parse(
    arena: Arena,
    region: Region,
    least: number,
    kernel: (stop: Address, root: Address, scratch: Address, scratchBytes: number) => number,
  ): ParsedJson {
    const { heap } = arena;
    const tree = this.#tree;
    const [stop, scratch] = [arena.allocate(4 * JsonStop.Words), arena.allocate(tree.scratchBytes)];
    const wordAt = (word: JsonStop): number => heap.u32(stop + 4 * word);
    for (;;) {
      tree.layOut(heap, region);
      const count = kernel(stop, tree.address, scratch, tree.scratchBytes);
      const fault = wordAt(JsonStop.Fault);
      if (fault !== JsonFault.Full || count >= least) {
        const isParsed = fault === JsonFault.None || fault === JsonFault.Full;
        const unparsed = isParsed ? undefined : unparsedAt(arena, wordAt);
        return { tokens: tokensOf(arena, tree, tree.root, count), end: wordAt(JsonStop.End), unparsed };
      }
      for (const level of tree.levels.slice(1)) {
        const items = tree.itemsAt(heap, level);
        if (items > level.capacity) level.capacity = least > 1 ? 2 * items : items;
      }
    }
  }
}

function unparsedAt(arena: Arena, wordAt: (word: JsonStop) => number): UnparsedJson {
  const [fault, faultAt, address] = [wordAt(JsonStop.Fault), wordAt(JsonStop.FaultAt), wordAt(JsonStop.RowStart)];
  const span = { address, length: wordAt(JsonStop.RowEnd) - address };
  return { ...span, fault, faultAt, path: fault === JsonFault.UnknownKey ? pathToKey(arena, span, faultAt) : [] };
}
