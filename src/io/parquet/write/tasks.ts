// The writer's work on values, as plain data in and plain data out, for any thread. This runs on workers, which do not
// load apache-arrow. A task only borrows the blocks that it is given, and its result has a reference to each of its
// own.
import type { Column } from '../../../compute/column/column.js';
import { locating } from '../../../errors/spillway-error.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import type { Address, Span } from '../../../memory/heap.js';
import { bloomFilter, hashValues } from './bloom-filter.js';
import { type ChunkDictionary, entriesOf } from './dictionary.js';
import { type Arenas, dictionaryPage, type Page } from './page.js';
import { type ChunkFormat, type ChunkState, type DataPage, PageEncoder } from './page-encoder.js';

export interface PagesTask {
  readonly format: ChunkFormat;
  readonly state: ChunkState;
  /** The next rows of the leaf, in runs. */
  readonly branches: readonly Column[];
}

export interface PagesResult {
  readonly pages: readonly DataPage[];
  readonly state: ChunkState;
}

export interface FinishTask {
  readonly format: ChunkFormat;
  readonly dictionary: ChunkDictionary | undefined;
  readonly hashes: readonly Span[];
}

/** The parts of a chunk that depend on all its values. */
export interface FinalParts {
  readonly dictionaryPage: Page | undefined;
  readonly bloomFilter: Span | undefined;
}

function withArenas<Result>(
  account: Account,
  { leaf }: ChunkFormat,
  work: (arenas: Arenas) => Result,
  blocksOf: (result: Result) => (Address | undefined)[],
): Result {
  using scratch = new Arena(account);
  using output = new Arena(account);
  const result = locating('Column', leaf.path.join('.'), () => work({ scratch, output }));
  for (const block of blocksOf(result)) if (block) account.allocator.retain(block);
  return result;
}

function encodePages(account: Account, { format, state, branches }: PagesTask): PagesResult {
  return withArenas(
    account,
    format,
    (arenas) => {
      const encoder = new PageEncoder(arenas, format, state);
      const pages = branches.flatMap((branch) => [...encoder.encode(branch)]);
      return { pages, state: encoder.state };
    },
    ({ pages, state }) => [state.dictionary?.block, ...pages.flatMap((page) => [page.address, page.hashes?.address])],
  );
}

function finishChunk(account: Account, { format, dictionary, hashes }: FinishTask): FinalParts {
  const { leaf, codec } = format;
  const entries = dictionary && entriesOf(dictionary);
  return withArenas(
    account,
    format,
    (arenas) => ({
      dictionaryPage: entries && dictionaryPage(arenas, codec, entries, leaf.physical),
      bloomFilter: leaf.bloomFilter
        ? bloomFilter(arenas.output, entries ? [hashValues(arenas.scratch, entries), ...hashes] : hashes)
        : undefined,
    }),
    (parts) => [parts.dictionaryPage?.address, parts.bloomFilter?.address],
  );
}

export const PARQUET_TASKS = { encodePages, finishChunk };

type Tasks = typeof PARQUET_TASKS;

/** Whoever gets the writer's tasks done. Once one has failed, those that have not started never do. */
export interface TaskRunner {
  /** `bytes` is about how much data the task goes through. `done` is called later, on this thread. */
  submit<Name extends keyof Tasks>(
    name: Name,
    input: Parameters<Tasks[Name]>[1],
    bytes: number,
    done: (result: ReturnType<Tasks[Name]>) => void,
  ): void;
  /** Sees to tasks until the condition holds. Rejects if one fails. */
  until(condition: () => boolean): Promise<void>;
}
