import type { LocationOptions } from '../index.js';
import { openLocation } from '../io/store/open/locations.js';
import type { StoredFile } from '../io/store/store.js';
import { START_BYTES } from './formats.js';

/** Lists the files that a scan of these locations would read, and lets `look` at them. There is at least one. */
export async function withFiles<Result>(
  locations: readonly string[],
  options: LocationOptions,
  signal: AbortSignal,
  look: (files: Iterable<StoredFile>) => Promise<Result>,
): Promise<Result> {
  const counters = { requests: 0, retries: 0, bytesRead: 0 };
  const found = await openLocation(locations, options, { signal, tailLength: START_BYTES, counters });
  try {
    return await look(found.files);
  } finally {
    found.close();
  }
}
