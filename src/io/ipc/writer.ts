// apache-arrow's writers are not used: they drop a batch whose schema they find different, and merge buffers that are
// neighbours in memory, as any may be in the heap.
import type { Batch } from '../../compute/column/column.js';
import { checkValues, oneOf } from '../../errors/options.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Region } from '../../memory/region.js';
import type { Schema } from '../../types/data-type.js';
import { type ArrowBuffers, arrowBuffersOf } from '../arrow/arrow-buffers.js';
import type { FileWriter } from '../write/file-writer.js';
import { encodeBatch, encodeFooter, encodeSchema } from './encode-metadata.js';
import { frame, MAGIC, padded, TRAILER_BYTES } from './framing.js';

export type IpcFormat = 'stream' | 'file';

/** How Arrow IPC is written. */
export interface ArrowOptions {
  /** The default is `'file'` for a path that ends in `.arrow`, `.feather` or `.ipc`, and otherwise `'stream'`. */
  readonly format?: IpcFormat | undefined;
}

const FILE_EXTENSIONS = ['.arrow', '.feather', '.ipc'];

/** A file's footer needs three doubles for each batch: its offset, and the sizes of its metadata and its body. */
const BLOCK_BYTES = 24;

/** `extension` is that of the destination, in lower case. */
export function checkIpcFormat(options: ArrowOptions | undefined, extension: string): IpcFormat {
  const { format = FILE_EXTENSIONS.includes(extension) ? 'file' : 'stream' } = options ?? {};
  checkValues({ format }, { format: oneOf('stream', 'file') });
  return format;
}

/** Writes Arrow IPC from batches that have been through `normalize`. */
export class IpcWriter implements FileWriter {
  readonly #arena: Arena;
  readonly #schema: Schema;
  readonly #isFile: boolean;
  /** What comes before the first batch, until it has been given out. */
  readonly #start: Uint8Array[];
  readonly #blocks: Region;
  #blockCount = 0;
  #position: number;

  constructor(account: Account, schema: Schema, format: IpcFormat) {
    this.#arena = new Arena(account);
    this.#schema = schema;
    this.#isFile = format === 'file';
    this.#blocks = new Region(account);
    const magic = this.#isFile ? [Buffer.concat([MAGIC], padded(MAGIC.length))] : [];
    const start = Buffer.concat([...magic, frame(encodeSchema(schema))]);
    this.#start = [start];
    this.#position = start.length;
  }

  write({ length, columns }: Batch): Uint8Array[] {
    const arena = this.#arena;
    const arrays = columns.flatMap((column, index) =>
      depthFirst(arrowBuffersOf(arena, column, this.#schema[index]!.type)),
    );
    const spans = arrays.flatMap(({ validity, offsets, values }) =>
      [validity, offsets, values].filter((span) => !!span),
    );
    let bodyLength = 0;
    const regions = spans.map((span) => {
      const region = { offset: bodyLength, length: span.length };
      bodyLength += padded(span.length);
      return region;
    });
    const head = frame(encodeBatch({ length, bodyLength, nodes: arrays, buffers: regions }));

    const message = Buffer.alloc(head.length + bodyLength);
    message.set(head);
    for (const [index, { address, length }] of spans.entries()) {
      const at = head.length + regions[index]!.offset;
      if (length > 0) message.fill(arena.heap.bytes(address, length), at, at + length);
    }
    arena.reset();
    if (this.#isFile) this.#remember(head.length, bodyLength);
    return [...this.#start.splice(0), message];
  }

  end(): Uint8Array[] {
    return [...this.#start.splice(0), frame(new Uint8Array(0)), ...(this.#isFile ? this.#footer() : [])];
  }

  free(): void {
    this.#arena.free();
    this.#blocks.free();
  }

  #remember(headLength: number, bodyLength: number): void {
    const used = BLOCK_BYTES * this.#blockCount++;
    const block = this.#blocks.grow(used + BLOCK_BYTES, used) + used;
    this.#arena.heap.view(Float64Array, block, 3).set([this.#position, headLength, bodyLength]);
    this.#position += headLength + bodyLength;
  }

  #footer(): Uint8Array[] {
    const blocks = this.#arena.heap.view(Float64Array, this.#blocks.address, 3 * this.#blockCount);
    const footer = encodeFooter(this.#schema, blocks);
    const trailer = Buffer.alloc(TRAILER_BYTES);
    trailer.set(MAGIC, trailer.writeInt32LE(footer.length));
    return [footer, trailer];
  }
}

function depthFirst(array: ArrowBuffers): ArrowBuffers[] {
  return [array, ...array.children.flatMap(depthFirst)];
}
