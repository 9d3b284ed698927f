import * as arrow from 'apache-arrow';
import type { Context } from '../../compute/context.js';
import type { Address } from '../../memory/heap.js';
import type { ForeignBatch } from '../arrow/import.js';
import { BodyReader, type IpcDictionary } from './body.js';
import { corrupt } from './faults.js';
import type { IpcField } from './fields.js';
import type { Messages } from './messages.js';

/** The columns at the `wanted` positions, batch by batch. Each is in the heap until the next is asked for. */
export async function* recordBatches(
  context: Context,
  { fields, cursor, rest }: Messages,
  wanted: readonly number[],
): AsyncGenerator<ForeignBatch, void> {
  const chosen = wanted.map((index) => fields[index]!);
  const struct = new arrow.Struct(chosen.map(({ field }) => field));
  const [declared, needed] = [dictionariesOf(fields), dictionariesOf(chosen)];
  const dictionaries = new Map<number, IpcDictionary>();
  const bodies = new BodyReader(context, cursor, dictionaries);
  /** Those of the message in hand. */
  let blocks = new Set<Address>();
  function release(held: Set<Address>): void {
    for (const block of held) context.account.allocator.release(block);
    held.clear();
  }

  try {
    for await (const message of rest) {
      await context.pause();
      const { batch } = message;
      if (message.kind === 'rows') {
        const children = await bodies.read(batch, fields, wanted, blocks);
        const data = new arrow.Data(struct, 0, batch.length, 0, undefined, children);
        yield { data, schema: { fields: struct.children }, numRows: batch.length };
        release(blocks);
        continue;
      }
      const { id, isDelta } = message;
      const entries = needed.get(id) ?? declared.get(id);
      if (!entries) throw corrupt(`Dictionary ${id} belongs to no column`);
      const earlier = dictionaries.get(id);
      const dictionary = isDelta && earlier ? earlier : { parts: [], blocks };
      dictionary.parts.push(...(await bodies.read(batch, [entries], needed.has(id) ? [0] : [], dictionary.blocks)));
      dictionaries.set(id, dictionary);
      blocks = new Set();
      if (earlier && earlier !== dictionary) release(earlier.blocks);
    }
  } finally {
    release(blocks);
    for (const dictionary of dictionaries.values()) release(dictionary.blocks);
  }
}

/** The entries' field for each dictionary that these fields use, at any depth. */
function dictionariesOf(fields: readonly IpcField[], found = new Map<number, IpcField>()): Map<number, IpcField> {
  for (const { dictionary, children } of fields) {
    if (dictionary) found.set(dictionary.id, dictionary.entries);
    dictionariesOf(dictionary?.entries.children ?? children, found);
  }
  return found;
}
