import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { deflateRaw } from 'node:zlib';
import { KIB } from '../../memory/sizes.js';
import { compileEncoder } from './encoders.js';
import { CODEC_KEY, MAGIC, SCHEMA_KEY, SYNC_BYTES } from './format.js';
import { AvroOutput } from './output.js';
import type { AvroKeyOptions } from './schema.js';

/** A block ends once its records take this much, which is about what Avro's own writers choose. */
const BLOCK_BYTES = 64 * KIB;

const deflate = promisify(deflateRaw);

/**
 * Writes an Avro object container file, compressed with deflate. Values have the forms that `readAvro` gives. A long
 * may also be a number, and undefined counts as null. The chunks are the caller's to keep.
 */
export async function* writeAvro(
  schema: unknown,
  metadata: Readonly<Record<string, string>>,
  records: AsyncIterable<unknown> | Iterable<unknown>,
  options: AvroKeyOptions = {},
): AsyncGenerator<Uint8Array, void> {
  const encode = compileEncoder(schema, options);
  const sync = randomBytes(SYNC_BYTES);
  const output = new AvroOutput();
  const entries = Object.entries({ ...metadata, [SCHEMA_KEY]: JSON.stringify(schema), [CODEC_KEY]: 'deflate' });
  output.fixed(MAGIC);
  compileEncoder({ type: 'map', values: 'string' }, {})(output, new Map(entries));
  output.fixed(sync);
  yield output.take();

  let count = 0;
  async function endBlock(): Promise<Buffer> {
    const compressed = await deflate(output.take());
    output.integer(count);
    output.bytes(compressed);
    output.fixed(sync);
    count = 0;
    return output.take();
  }

  for await (const record of records) {
    encode(output, record);
    count++;
    if (output.length >= BLOCK_BYTES) yield await endBlock();
  }
  if (count > 0) yield await endBlock();
}
