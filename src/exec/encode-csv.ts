import { type CsvFormat, csvHeader } from '../io/csv/encode.js';
import { execute, type Hooks, type Plan } from './execute.js';
import type { CheckedOptions } from './options.js';

/** The bytes of a plan as CSV, in chunks that are the consumer's to keep. */
export async function* encodeCsv(
  plan: Plan,
  options: CheckedOptions,
  hooks: Hooks,
  format: CsvFormat,
): AsyncGenerator<Uint8Array, void> {
  let header: Uint8Array | undefined;
  const lines = execute(plan, options, {
    ...hooks,
    prepare: { op: 'csv', format },
    start(fields) {
      header = csvHeader(fields, format);
      return ({ heap }, { columns: [text] }) => heap.read(text!.values, heap.u32(text!.offsets + 4));
    },
  });
  // The header waits for the first rows, so that a run that fails before them leaves a writable untouched.
  for await (const chunk of lines) {
    if (header?.length) yield header;
    header = undefined;
    yield chunk;
  }
  if (header?.length) yield header;
}
