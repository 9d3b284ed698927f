import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { type Demand, namesIn } from '../../plan/binder/columns/demand.js';
import { concatFiles, numbersBelow } from '../store/file-list.js';
import { parseFolder } from '../store/hive.js';
import type { FilePath, Files, FolderFilter, FolderVerdict } from '../store/store.js';
import { pruneBeforeBinding } from './file-pruning.js';
import { PathColumns, type PathOptions } from './path-columns.js';

/** Lets a listing rule out Hive folders by the filters above a table, exactly as their files would be ruled out. */
export function partitionFilter(account: Account, demand: Demand, options: PathOptions): FolderFilter | undefined {
  const { filters } = demand;
  if (filters.length === 0 || options.partitions === false) return undefined;
  const named = new Set([...namesIn(filters)].map((name) => name.toLowerCase()));

  async function judge(folders: Files<FilePath>, files: Files<FilePath>): Promise<FolderVerdict[]> {
    // A folder's name says nothing of the names of its files.
    const { constants } = await PathColumns.of(concatFiles(folders, files), { ...options, fileColumn: undefined });
    const wanted = new Set(await pruneBeforeBinding(account, folders.length, constants, filters));
    const unsettled = [...constants.values()].filter(
      ({ field, isProvisional }) => isProvisional && (demand.others || demand.named.has(field.name)),
    );
    return numbersBelow(folders.length).map((index) => {
      if (wanted.has(index)) return 'wanted';
      return unsettled.some(({ valueAt }) => valueAt(index) === undefined) ? 'untyped' : 'skipped';
    });
  }

  return {
    concerns: (folder) => named.has(parseFolder(folder)?.[0].toLowerCase() ?? ''),
    async judge(folders, files) {
      try {
        return folders.length > 0 ? await judge(folders, files) : [];
      } catch (error) {
        // Some of the paths may contradict the options where all of them do not. The table judges that.
        if (error instanceof SpillwayError && error.code === 'SCHEMA_MISMATCH')
          return Array(folders.length).fill('wanted');
        throw error;
      }
    },
  };
}
