import { createGzip } from 'node:zlib';
import { checkValues, oneOf } from '../../errors/options.js';
import { Compressor } from '../codecs/compressor.js';
import type { Chunks, FileWriter } from './file-writer.js';

export type Compression = 'gzip' | 'none';

/** How a file of text is compressed. */
export interface CompressionOptions {
  /** The default is `'gzip'` for a path that ends in `.gz`, and otherwise `'none'`. */
  readonly compression?: Compression | undefined;
}

/** `extension` is that of the destination, in lower case. */
export function checkCompression(options: CompressionOptions | undefined, extension: string): Compression {
  const { compression = extension === '.gz' ? 'gzip' : 'none' } = options ?? {};
  checkValues({ compression }, { compression: oneOf('gzip', 'none') });
  return compression;
}

/** The same file, compressed. It is one gzip member, since some HTTP clients stop after the first. */
export function compressed(writer: FileWriter, compression: Compression): FileWriter {
  if (compression === 'none') return writer;
  const gzip = new Compressor(createGzip);
  async function* compress(chunks: Chunks): AsyncGenerator<Uint8Array, void> {
    for await (const chunk of chunks) yield* await gzip.push(chunk);
  }
  return {
    write: (batch) => compress(writer.write(batch)),
    async *end() {
      yield* compress(writer.end());
      yield* await gzip.end();
    },
    free() {
      gzip.free();
      writer.free();
    },
  };
}
