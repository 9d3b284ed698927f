import { SpillwayError } from '../errors.js';
import type { Account } from '../memory/account.js';
import { namesIn } from '../plan/demand.js';
import type { LogicalExpression } from '../plan/logical.js';
import { bindToConstants, pruneFiles } from './file-pruning.js';
import { parseFolder } from './hive.js';
import { PathColumns, type PathOptions } from './path-columns.js';
import type { FilePath, FolderFilter } from './store/store.js';

/** Lets a listing rule out Hive folders by the filters above a table, exactly as their files would be ruled out. */
export function partitionFilter(
  account: Account,
  filters: readonly LogicalExpression[],
  options: PathOptions,
): FolderFilter | undefined {
  if (filters.length === 0 || options.partitions === false) return undefined;
  const named = new Set([...namesIn(filters)].map((name) => name.toLowerCase()));

  function passing(folders: readonly FilePath[], files: readonly FilePath[]): number[] {
    // A folder's name says nothing of the names of its files.
    const { constants } = new PathColumns([...folders, ...files], { ...options, fileColumn: undefined });
    return pruneFiles(account, [...folders.keys()], constants, bindToConstants(filters, constants));
  }

  return {
    concerns: (folder) => named.has(parseFolder(folder)?.[0].toLowerCase() ?? ''),
    excluded(folders, files) {
      const excluded = new Set(folders);
      try {
        if (folders.length > 0) for (const index of passing(folders, files)) excluded.delete(folders[index]!);
        return excluded;
      } catch (error) {
        // Some of the paths may contradict the options where all of them do not. The table judges that.
        if (error instanceof SpillwayError && error.code === 'SCHEMA_MISMATCH') return new Set();
        throw error;
      }
    },
  };
}
