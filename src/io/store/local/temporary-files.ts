// A file is written under a temporary name, which a process that is killed cannot remove. So the name says which
// process that is, and a later write removes the files of those that have ended.
import { createHash, randomUUID } from 'node:crypto';
import { lstat, readdir, readFile, readlink, rmdir, unlink, utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { leaving } from '../left-behind.js';
import { isDataFolder } from '../selection.js';
import { fileError, ignoreMissing } from './file-errors.js';

/** The host, the process's id and its start, and then a random part. Version 0.1.0 wrote only the random part. */
const TEMPORARY_NAME = /^\.spillway-(?:([\da-f]{16})-(\d+)-(\d+)-)?[\da-f-]{36}\.tmp$/;

/** Another host cannot be asked about its processes. So writers touch their files, and a stale one is abandoned. */
const TOUCH_EVERY_MS = 10 * 60_000;
const ABANDONED_AFTER_MS = 24 * 3_600_000;

/** Reading a large folder for every small file that is written to it would take quadratic time. */
const LARGE_FOLDER = { entries: 1000, restMs: 60_000 };
const resting = new Set<string>();

let identity: Promise<{ host: string; start: string }> | undefined;

/** `host` is the same for the processes that see each other's ids. Containers may share a host's name but not those. */
function identify(): Promise<{ host: string; start: string }> {
  identity ??= Promise.all([
    readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => ''),
    readlink('/proc/self/ns/pid').catch(() => ''),
    startOf(process.pid),
  ]).then(([boot, namespace, start = '0']) => {
    const host = createHash('sha256').update([hostname(), boot, namespace].join()).digest('hex');
    return { host: host.slice(0, 16), start };
  });
  return identity;
}

/** On Linux, when a process started. That tells it from an earlier one with the same id. */
async function startOf(pid: number): Promise<string | undefined> {
  const status = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '');
  return status.slice(status.lastIndexOf(') ') + 2).split(' ')[19];
}

/** A new path in `folder`. It is hidden, so that scans of the folder skip it. */
export async function temporaryPath(folder: string): Promise<string> {
  const { host, start } = await identify();
  return join(folder, `.spillway-${host}-${process.pid}-${start}-${randomUUID()}.tmp`);
}

/** Removes one of this process's temporary files, or rejects with an error that names it. */
export async function removeTemporary(path: string): Promise<void> {
  await unlink(path)
    .catch(ignoreMissing)
    .catch((error: unknown) => {
      throw leaving(fileError(error, 'delete', path), [path]);
    });
}

/** Shows other hosts that a temporary file is in use, until the function that it gives is called. */
export function keepInUse(path: string): () => void {
  const timer = setInterval(() => utimes(path, new Date(), new Date()).catch(() => {}), TOUCH_EVERY_MS).unref();
  return () => clearInterval(timer);
}

/** Removes the temporary files that ended processes have left in a folder. It does what it can, and never rejects. */
export async function removeAbandoned(folder: string): Promise<void> {
  if (resting.has(folder)) return;
  const names = await readdir(folder).catch(() => []);
  if (names.length > LARGE_FOLDER.entries) {
    resting.add(folder);
    setTimeout(() => resting.delete(folder), LARGE_FOLDER.restMs).unref();
  }
  await removeAmong(folder, names);
}

/** The same for a table's folder and those below it. Returns whether it removed any. Emptied subfolders go too. */
export async function removeAbandonedBelow(folder: string, signal: AbortSignal): Promise<boolean> {
  const entries = signal.aborted ? [] : await readdir(folder, { withFileTypes: true }).catch(() => []);
  const names = entries.map(({ name }) => name);
  let removed = await removeAmong(folder, names);
  for (const { name } of entries.filter((entry) => entry.isDirectory() && isDataFolder(entry.name))) {
    if (!(await removeAbandonedBelow(join(folder, name), signal))) continue;
    await rmdir(join(folder, name)).catch(() => {});
    removed = true;
  }
  return removed;
}

async function removeAmong(folder: string, names: readonly string[]): Promise<boolean> {
  let removed = false;
  for (const name of names.filter((name) => TEMPORARY_NAME.test(name))) {
    try {
      if (!(await isAbandoned(folder, name))) continue;
      await unlink(join(folder, name));
      removed = true;
    } catch {
      // It has gone meanwhile, or is another user's.
    }
  }
  return removed;
}

async function isAbandoned(folder: string, name: string): Promise<boolean> {
  const [, host, pid, start] = TEMPORARY_NAME.exec(name)!;
  if (host !== (await identify()).host) {
    return Date.now() - (await lstat(join(folder, name))).mtimeMs > ABANDONED_AFTER_MS;
  }
  try {
    process.kill(Number(pid), 0); // Sends nothing.
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return true;
  }
  return ((await startOf(Number(pid))) ?? start) !== start;
}
