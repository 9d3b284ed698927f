import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { S3Address } from '../address.js';
import { describeAddress, parseAddress } from '../address.js';
import type { Folder, Staging } from '../folder.js';
import { LocalFolder } from '../local/local-folder.js';
import { localStaging } from '../local/local-staging.js';
import type { Uploader } from '../s3/upload/uploader.js';

/**
 * Touches nothing yet. On S3 it works through `uploader`, so open it before the run begins. `signal` ends a listing
 * that has none of its own. A listing refuses a table with a log, or a folder in or around one, unless `tableLog` is
 * given.
 */
export async function openFolder(
  location: string | URL,
  uploader: Uploader,
  signal: AbortSignal,
  tableLog?: 'ignore',
): Promise<Folder & { staging(writeId: string): Promise<Staging> }> {
  const address = parseAddress(location);
  if (address.store === 'http') {
    throw new SpillwayError(
      'UNSUPPORTED',
      `${quote(describeAddress(location))} is no folder. Use a path or an s3:// URL.`,
    );
  }
  const access = tableLog ? undefined : 'write';
  const folder =
    address.store === 's3'
      ? new (await import('../s3/upload/s3-folder.js')).S3Folder(address, uploader, signal, access)
      : new LocalFolder(address.path, signal, access);

  function checked(path: string): string {
    // A backslash divides names on Windows, where a table from any store may be copied to.
    if (path.split('/').every((name) => !/^\.{0,2}$|[\\\0]/.test(name))) return path;
    throw new SpillwayError('INVALID_VALUE', `${quote(path)} is not a path inside ${quote(folder.name)}.`);
  }

  const listed = new Set<string>();
  return {
    name: folder.name,
    isFile: () => folder.isFile(),
    async list(until = signal) {
      const paths = await folder.list(until);
      // Another writer's key may have an empty name or a backslash in it, and must still be replaceable.
      for (const path of paths) if (/^\/|\/\/|\\/.test(path)) listed.add(path);
      return paths;
    },
    open: async (path, control) => folder.open(checked(path), control),
    async staging(writeId) {
      const staging =
        folder instanceof LocalFolder
          ? localStaging(folder, writeId)
          : (await import('../s3/upload/s3-staging.js')).s3Staging(address as S3Address, uploader, signal);
      return {
        ...staging,
        open: async (path, control) => staging.open(checked(path), control),
        publish: async (file) => staging.publish({ ...file, path: checked(file.path) }),
      };
    },
    create: async (path, bytes) => folder.create(checked(path), bytes),
    removeAbandoned: () => folder.removeAbandoned(),
    checkDeletable: (paths) => folder.checkDeletable(paths),
    sync: (subfolders) => folder.sync(subfolders),
    delete: async (paths) => folder.delete(paths.map((path) => (listed.has(path) ? path : checked(path)))),
  };
}
