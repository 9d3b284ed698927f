// A message's body becomes Arrow's `Data`, over blocks in the heap. Here each buffer is only checked to be large enough
// for its rows: what is in it is checked as it is imported.
import * as arrow from 'apache-arrow';
import { bitmapBytes } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { Address, Heap, Span } from '../../memory/heap.js';
import { readBuffer } from './buffers.js';
import type { Cursor } from './cursor.js';
import { corrupt } from './faults.js';
import type { IpcField } from './fields.js';
import type { BatchHeader } from './metadata.js';

/** The entries of a dictionary so far, and the blocks that they hold. */
export interface IpcDictionary {
  readonly parts: arrow.Data[];
  readonly blocks: Set<Address>;
}

/** Where a field's array is in a body. */
export interface PlacedArray {
  readonly source: IpcField;
  readonly node: BatchHeader['nodes'][number];
  readonly buffers: BatchHeader['buffers'];
  readonly children: readonly PlacedArray[];
}

const NOTHING: Span = { address: 0, length: 0 };

/** Reads the bodies of one stream's or file's messages. */
export class BodyReader {
  readonly #context: Context;
  readonly #cursor: Cursor;
  readonly #dictionaries: ReadonlyMap<number, IpcDictionary>;

  constructor(context: Context, cursor: Cursor, dictionaries: ReadonlyMap<number, IpcDictionary>) {
    this.#context = context;
    this.#cursor = cursor;
    this.#dictionaries = dictionaries;
  }

  /**
   * Gives the data of those of a batch's fields that are `wanted`, and passes over the rest of the body. Each block
   * that the data needs is added to `blocks` and held once, even if this fails.
   */
  async read(
    header: BatchHeader,
    fields: readonly IpcField[],
    wanted: readonly number[],
    blocks: Set<Address>,
  ): Promise<arrow.Data[]> {
    const cursor = this.#cursor;
    const start = cursor.position;
    const all = placeArrays(header, fields);
    const arrays = wanted.map((index) => all[index]!);
    const spans = new Map<object, Span>();
    const needed = arrays.flatMap(buffersOf).filter(({ length }) => length > 0);
    for (const buffer of needed.sort((left, right) => left.offset - right.offset)) {
      const { offset, length } = buffer;
      if (start + offset < cursor.position || offset + length > header.bodyLength) {
        throw corrupt("A batch's buffers overlap, or lie outside it");
      }
      await cursor.moveTo(start + offset);
      const span = await readBuffer(this.#context, cursor, length, header.codec);
      blocks.add(span.address);
      spans.set(buffer, span);
    }
    await cursor.moveTo(start + header.bodyLength);
    return arrays.map((array) => this.#assemble(array, spans, blocks));
  }

  #assemble(array: PlacedArray, spans: ReadonlyMap<object, Span>, blocks: Set<Address>): arrow.Data {
    const { heap } = this.#context.account;
    const { source } = array;
    const { type } = source.field;
    const { length, nullCount } = array.node;
    const all = array.buffers.map((buffer) => spans.get(buffer) ?? NOTHING);
    const buffers = source.buffers.map(({ slot, bits }, index) => {
      const span = all[index]!;
      const isBitmap = slot === arrow.BufferType.VALIDITY;
      const least = isBitmap ? (nullCount > 0 ? bitmapBytes(length) : 0) : (bits * length) / 8;
      if (span.length < least || nullCount > length) throw corrupt('A buffer is too small for the rows of its batch');
      if (slot === arrow.BufferType.OFFSET) return [slot, viewOf(heap, span, bits === 64 ? BigInt64Array : Int32Array)];
      return [slot, viewOf(heap, span, source.dictionary && !isBitmap ? type.ArrayType : Uint8Array)];
    });
    const children = array.children.map((child) => this.#assemble(child, spans, blocks));
    const entries = source.dictionary && this.#entriesOf(source.dictionary.id, blocks);
    const variadic = all.slice(source.buffers.length).map((span) => heap.bytes(span.address, span.length));
    return new arrow.Data(type, 0, length, nullCount, Object.fromEntries(buffers), children, entries, variadic);
  }

  /** A column of nothing but nulls may come before its dictionary. */
  #entriesOf(id: number, blocks: Set<Address>): arrow.Vector | undefined {
    const dictionary = this.#dictionaries.get(id);
    for (const block of dictionary?.blocks ?? []) {
      if (!blocks.has(block)) this.#context.account.allocator.retain(block);
      blocks.add(block);
    }
    return dictionary && new arrow.Vector([...dictionary.parts]);
  }
}

function viewOf(heap: Heap, { address, length }: Span, type: Parameters<Heap['view']>[0]): unknown {
  return heap.view(type, address, Math.floor(length / type.BYTES_PER_ELEMENT));
}

function buffersOf({ buffers, children }: PlacedArray): BatchHeader['buffers'] {
  return [...buffers, ...children.flatMap(buffersOf)];
}

/** Finds the node and the buffers that each field has in a batch. */
export function placeArrays(header: BatchHeader, fields: readonly IpcField[]): PlacedArray[] {
  const next = { node: 0, buffer: 0, variadic: 0 };
  const failure = (): Error => corrupt("A batch does not have its schema's columns");
  function visit(source: IpcField): PlacedArray {
    const node = header.nodes[next.node++];
    const extra = source.variadic ? header.variadicCounts[next.variadic++] : 0;
    if (!node || extra === undefined) throw failure();
    const first = next.buffer;
    next.buffer += source.buffers.length + extra;
    return { source, node, buffers: header.buffers.slice(first, next.buffer), children: source.children.map(visit) };
  }
  const arrays = fields.map(visit);
  if (next.node !== header.nodes.length || next.buffer !== header.buffers.length) throw failure();
  if (arrays.some(({ node }) => node.length !== header.length)) throw corrupt("A batch's columns differ in length");
  return arrays;
}
