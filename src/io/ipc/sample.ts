import { SpillwayError } from '../../errors/spillway-error.js';
import { MIB } from '../../memory/sizes.js';
import { RowSample } from '../table/estimate.js';
import type { Table } from '../table/table.js';
import { placeArrays } from './body.js';
import { Cursor, FileCursor } from './cursor.js';
import { openMessages } from './messages.js';

/** The first range that is fetched of a file is this long. */
const SAMPLE_BYTES = MIB;
/** A stream that has not ended by then may be live, and its rows must not wait any longer. */
const PATIENCE_MS = 250;
/** What a batch's header spends on each of its arrays and buffers. */
const ENTRY_BYTES = 16;

/**
 * Measures the first record batches of a file by their headers. It gives nothing for a stream that goes on beyond them.
 * A fault is left for the scan, which reports it after the rows before it.
 */
export async function sampleBatches(table: Table, file: number): Promise<RowSample | undefined> {
  const { stream } = table.listing;
  const stored = table.files.at(file)!;
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  const peeked = await stream?.peek(patience.signal).next();
  const cursor = peeked ? new Cursor(peeked.value!.chunks) : new FileCursor(stored, table.fetcher);
  const sample = new RowSample();
  try {
    const { fields, rest } = await openMessages(cursor);
    for await (const { kind, batch } of rest) {
      if (kind === 'rows') {
        sample.rows += batch.length;
        sample.bytes += batch.bodyLength + ENTRY_BYTES * (batch.nodes.length + batch.buffers.length);
        // Compressed bytes and a dictionary's codes do not show how long the strings are.
        for (const { source, buffers } of batch.codec ? [] : placeArrays(batch, fields))
          if (!source.dictionary) sample.addText(source.field.name, sizeOf(buffers.slice(source.variadic ? 1 : 2)));
      }
      const end = cursor.position + batch.bodyLength;
      if (stream && end > SAMPLE_BYTES) return undefined;
      if (!stream && end > SAMPLE_BYTES && sample.rows > 0) return sample;
      await cursor.moveTo(end);
    }
    if (table.candidates.length > 1) return sample.rows > 0 ? sample : undefined;
    sample.bytes = stored.size; // The sample is the whole table.
    return sample;
  } catch (error) {
    if (stream || error instanceof SpillwayError) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
    if (cursor instanceof FileCursor) await cursor.close();
  }
}

function sizeOf(buffers: readonly { readonly length: number }[]): number {
  return buffers.reduce((sum, { length }) => sum + length, 0);
}
