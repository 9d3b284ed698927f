import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { ByteStream } from '../../io/fetch/byte-stream.js';
import { fileError } from '../../io/store/local/file-errors.js';
import { formatSize } from '../../memory/sizes.js';
import type { Source } from './source.js';
import { openBytes } from './sources.js';

/** Reads a stream in a format whose index comes last, by way of a private file in the spill directory. */
export function spooledSource(stream: ByteStream, sourceAt: (path: string) => Source): Source {
  return {
    async open(opening) {
      const { run } = opening;
      const { directory, maxBytes } = run.options.spill;
      const failed = (error: unknown): never => {
        throw fileError(error, 'write', directory);
      };
      const bytes = await openBytes({ ...opening, inspecting: false }, stream, {});
      const folder = await mkdtemp(join(directory, 'spillway-')).catch(failed);
      run.defer(() => rm(folder, { recursive: true, force: true }));
      const path = join(folder, 'stream');
      let size = 0;
      // An empty stream makes a file too, which the format's reader then has its own words for.
      await appendFile(path, '').catch(failed);
      for await (const { chunks } of bytes.read()) {
        for await (const chunk of chunks) {
          size += chunk.length;
          if (size > maxBytes) {
            const message = `The stream must be kept on disk, and is larger than spill.maxBytes, ${formatSize(maxBytes)}. Raise it.`;
            throw new SpillwayError('SPILL_FULL', message);
          }
          await appendFile(path, chunk).catch(failed);
        }
      }
      return sourceAt(path).open(opening);
    },
  };
}
