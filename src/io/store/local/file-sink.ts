import { constants, type Stats } from 'node:fs';
import { chmod, type FileHandle, lstat, open, readlink, realpath, rename } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { MIB } from '../../../memory/sizes.js';
import { openNodeSink } from '../sinks/node-sink.js';
import { notAFile, type Sink, type SinkControl } from '../sinks/sink.js';
import { fileError, ignoreForbidden, ignoreMissing } from './file-errors.js';
import { keepInUse, removeAbandoned, removeTemporary, temporaryPath } from './temporary-files.js';

/** Where Linux gives up on a chain of links. */
const MOST_LINKS = 40;

/** A file is sent to the disk in steps of this size while it is written, so that its commit has little to wait for. */
const FLUSHED_BYTES = 8 * MIB;

const PERMISSION_BITS = 0o777;

/** A descriptor of a process by another name. It may lead to a regular file, which its holder expects to stay. */
const DESCRIPTOR_PATH = /^\/(?:dev|proc\/\d+)\/fd\/\d+$/;

/**
 * Writes to a path: a regular file is replaced atomically, and a pipe or a device is written in place. If it `sweeps`,
 * it first removes the temporary files that killed writers have left beside the file.
 */
export async function openFileSink(path: string, control: SinkControl, { sweeps = true } = {}): Promise<Sink> {
  function rethrow(error: unknown): never {
    throw fileError(error, 'write', path);
  }

  const { target, stats } = await followLinks(path).catch(rethrow);
  if (stats?.isDirectory() || path.endsWith('/') || path.endsWith(sep)) throw notAFile(path);
  // Opened again, these would lose their place in a file and their order with other output, and a socket refuses.
  if (target === '/dev/stdout') return openNodeSink(process.stdout, control);
  if (target === '/dev/stderr') return openNodeSink(process.stderr, control);

  const isReplaceable = !DESCRIPTOR_PATH.test(target) && (stats?.isFile() ?? true);
  if (isReplaceable && sweeps) await removeAbandoned(dirname(target));
  const sink = await (isReplaceable ? openReplacement(target, stats) : openInPlace(target)).catch(rethrow);
  return {
    write: (chunk) => sink.write(chunk).catch(rethrow),
    prepare: async () => sink.prepare?.().catch(rethrow),
    commit: () => sink.commit().catch(rethrow),
    discard: sink.discard,
  };
}

/** Link by link, because `realpath` fails where the file is yet to be made, and would go through `/dev/stdout`. */
async function followLinks(path: string): Promise<{ target: string; stats: Stats | undefined }> {
  for (let links = 0, next = path; links <= MOST_LINKS; links++) {
    const folder = await realpath(dirname(next));
    const target = join(folder, basename(next));
    const stats = await lstat(target).catch(ignoreMissing);
    const isEnd = !stats?.isSymbolicLink() || /^\/dev\/std(?:out|err)$/.test(target) || DESCRIPTOR_PATH.test(target);
    if (isEnd) return { target, stats };
    next = resolve(folder, await readlink(target));
  }
  throw new SpillwayError('IO', `Cannot write ${quote(path)}: its symbolic links form a loop.`);
}

async function openInPlace(target: string): Promise<Sink> {
  const handle = await open(target, constants.O_WRONLY | constants.O_APPEND);
  return { write: (chunk) => handle.writeFile(chunk), commit: () => handle.close(), discard: () => abandon(handle) };
}

/** The failure that led here is the one to report. */
function abandon(handle: FileHandle): Promise<void> {
  return handle.close().catch(() => {});
}

async function openReplacement(target: string, old: Stats | undefined): Promise<Sink> {
  const temporary = await temporaryPath(dirname(target)); // A rename cannot leave its file system.
  const handle = await open(temporary, 'wx', old && old.mode & PERMISSION_BITS);
  const release = keepInUse(temporary);
  let unflushed = 0;
  /** A failure stays here for the commit, since the system reports one only once. */
  let flushing: Promise<void> | undefined;
  let isPrepared = false;
  async function prepare(): Promise<void> {
    if (isPrepared) return;
    await flushing;
    if (old) await copyAccess(old, handle, temporary);
    await handle.datasync().catch(ignoreForbidden); // Or a crash could keep the rename and lose the bytes.
    await handle.close();
    isPrepared = true;
  }
  return {
    async write(chunk) {
      await handle.writeFile(chunk);
      unflushed += chunk.length;
      if (unflushed < FLUSHED_BYTES || flushing) return;
      unflushed = 0;
      flushing = handle.datasync().catch(ignoreForbidden);
      flushing.then(
        () => {
          flushing = undefined;
        },
        () => {},
      );
    },
    prepare,
    async commit() {
      release();
      await prepare();
      await rename(temporary, target);
    },
    discard() {
      release();
      return abandon(handle).then(() => removeTemporary(temporary));
    },
  };
}

async function copyAccess({ uid, gid, mode }: Stats, handle: FileHandle, path: string): Promise<void> {
  await handle.chown(uid, gid).catch(() => {}); // Only a privileged process may give a file away.
  // At `open`, the umask took some bits off.
  await handle.chmod(mode & PERMISSION_BITS).catch((error: NodeJS.ErrnoException) => {
    ignoreForbidden(error);
    return chmod(path, mode & PERMISSION_BITS);
  });
}
