import { mkdir, readdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { parseFolder } from './hive.js';

/** What a folder's name means to a reader, for whom letter case tells values apart but not keys. */
function meaningOf(name: string): string {
  const partition = parseFolder(name);
  return JSON.stringify(partition ? [partition[0].toLowerCase(), partition[1]] : name);
}

/**
 * Makes the folders of one write. The usual disks of macOS and Windows take `region=north` for `region=North`, and
 * would give the rows of one the value of the other, so a folder that exists must be there under its own name.
 */
export class FolderNames {
  /** By parent, the meanings of the names in it. */
  readonly #known = new Map<string, Set<string>>();

  /** Its parent must exist. */
  async make(path: string): Promise<void> {
    const [parent, meaning] = [dirname(path), meaningOf(basename(path))];
    try {
      await mkdir(path);
      this.#known.set(parent, (this.#known.get(parent) ?? new Set<string>()).add(meaning));
      return;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    if (this.#known.get(parent)?.has(meaning)) return;
    const names = await readdir(parent);
    this.#known.set(parent, new Set(names.map(meaningOf)));
    if (this.#known.get(parent)!.has(meaning)) return;
    await readdir(path); // Fails if another writer has just removed it.

    const foldCase = (name: string): string => name.normalize().toUpperCase();
    const twin = names.find((name) => foldCase(name) === foldCase(basename(path)));
    throw new SpillwayError(
      'INVALID_VALUE',
      `This disk does not tell ${quote(path)} from ${twin ? quote(twin) : 'another folder'}, so their partitions would ` +
        'merge. Spell the values alike, as with lower(), and remove any folder of the old spelling, or write to a ' +
        'case-sensitive disk.',
    );
  }
}
