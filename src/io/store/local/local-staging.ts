import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { StagedFile, Staging } from '../folder.js';
import type { LocalFolder } from './local-folder.js';
/** Files wait in a hidden subfolder, from which a rename publishes each. A ticket is a file's name there. */
export function localStaging(folder: LocalFolder, id: string): Staging {
  const hidden = `_spillway-${id}`;
  const pathOf = ({ ticket }: Pick<StagedFile, 'ticket'>): string => `${hidden}/${posix.basename(String(ticket))}`;
  return {
    async open(_, control) {
      const ticket = randomUUID();
      const { write, commit, discard } = await folder.open(pathOf({ ticket }), control);
      return { write, discard, finish: () => commit().then(() => ticket) };
    },
    publish: (file) => folder.move(pathOf(file), file.path),
    abandon: (files) => folder.delete(files.map(pathOf)),
    remove: () => rm(join(folder.name, hidden), { recursive: true, force: true }),
  };
}
