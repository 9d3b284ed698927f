// The commit loop of every table format. An attempt builds on one version of the table, and takes effect only if that is
// still the newest, so of several attempts on one version at most one does. After any outcome but success the table is loaded
// again, and is searched for our own commit before another attempt is made.
import { setTimeout as delay } from 'node:timers/promises';
import { quote, SpillwayError, withSentence } from '../../../errors/spillway-error.js';
import type { TableVersion } from '../snapshot.js';
import type { TableStore } from '../table-store.js';
import { overwrites } from './options.js';
import type { CommitContext, TableChange, TableState, WriteTarget } from './target.js';

/** Each lost attempt is another writer's commit, so this is met only beside hundreds of them. */
const MOST_ATTEMPTS = 200;
/** So many attempts may end without a reply. */
const MOST_UNANSWERED = 4;
/** The longest pause after the first lost attempt, which doubles with each. */
const PAUSE_MS = { first: 10, longest: 500 };

const RUN_AGAIN = 'This write changed nothing, and can be run again.';

/** Whether a write is still to be made, which it is not if its transaction has been. It refuses what the mode does not allow. */
export async function isDue(
  store: TableStore,
  label: string,
  state: TableState,
  { mode, transaction }: Omit<TableChange, 'files'>,
): Promise<boolean> {
  if (transaction && (state.transactionOf(transaction.appId) ?? -Infinity) >= transaction.version) return false;
  if (mode !== 'error' || !(await state.holdsData(store))) return true;
  throw new SpillwayError(
    'ALREADY_EXISTS',
    `The table ${quote(label)} already holds data. Set mode to "append", "overwritePartitions" or "overwrite".`,
  );
}

/** The table that data files are written for. Apart from `blank`, it is plain data. */
export interface CommitBase extends Pick<TableState, 'exists' | 'tableId' | 'version'> {
  /** Text that differs once anything does that the data files depend on. */
  readonly signature: string;
  /** If it does not exist: the table that the commit is to create. */
  readonly blank?: TableState | undefined;
}

export function commitBaseOf(state: TableState): CommitBase {
  const { exists, tableId, version, layout } = state;
  const { insertion, schema } = layout;
  const columns = insertion.columns.map(({ name, type, nullable }) => [name, type, nullable]);
  const signature = JSON.stringify([columns, schema, insertion.constraints, insertion.partition]);
  return { exists, tableId, version, signature, blank: exists ? undefined : state };
}

function conflict(label: string, change: string, mayBeApplied: boolean, when = 'during this write'): SpillwayError {
  const advice = mayBeApplied ? '' : ` ${RUN_AGAIN}`;
  return new SpillwayError('CONFLICT', `The table ${quote(label)} was ${change} by another writer ${when}.${advice}`);
}

/** The table as it is now, if data files that were written for `base` still suit it. */
export function checkSuits(
  label: string,
  base: CommitBase,
  now: TableState | undefined,
  mayBeApplied = false,
): TableState {
  const state = now ?? base.blank;
  if (!state) throw conflict(label, 'dropped', mayBeApplied);
  if (base.exists && state.tableId !== base.tableId) throw conflict(label, 'replaced', mayBeApplied);
  if (commitBaseOf(state).signature === base.signature) return state;
  const change = base.exists
    ? 'given other columns, partitions or constraints'
    : 'created with other columns or partitions';
  throw conflict(label, change, mayBeApplied);
}

/** The commit of one write. */
export class Commit {
  /** Whether the table may refer to the write's files, which must then stay. */
  mayBeApplied = false;
  readonly #target: WriteTarget;
  readonly #base: CommitBase;
  readonly #change: TableChange;
  readonly #reads: readonly TableVersion[];
  #attempts = 0;
  #unanswered = 0;

  /** The files were written for `base`, from rows that came from the versions in `reads`. */
  constructor(target: WriteTarget, base: CommitBase, change: TableChange, reads: readonly TableVersion[]) {
    this.#target = target;
    this.#base = base;
    this.#change = change;
    this.#reads = reads;
  }

  /** Gives false if another run has made the same transaction meanwhile. `signal` is heeded only between attempts. */
  async run(context: CommitContext, signal: AbortSignal): Promise<boolean> {
    try {
      return await this.#attemptUntilDone(context, signal);
    } catch (error) {
      if (!this.mayBeApplied) throw error;
      const advice = this.#change.transaction
        ? 'Its transaction makes it safe to run again.'
        : 'Check the table before you run it again.';
      const failure =
        error === signal.reason ? new SpillwayError('IO', 'The run was stopped.', { cause: error }) : error;
      throw withSentence(failure, `The write may have been committed all the same, so its files were kept. ${advice}`);
    }
  }

  async #attemptUntilDone(context: CommitContext, signal: AbortSignal): Promise<boolean> {
    const { store } = context;
    const { label } = this.#target;
    for (;;) {
      const state = (await this.#target.load(store)) ?? this.#base.blank;
      if ((this.#attempts > 0 || this.#target.shared) && (await state?.includesAttempt(store))) return true;
      this.mayBeApplied = this.#unanswered > 0;
      signal.throwIfAborted();
      if (state && !(await isDue(store, label, state, this.#change))) return false;
      const current = checkSuits(label, this.#base, state, this.mayBeApplied);
      this.#checkReads(current);
      if (this.#unanswered === MOST_UNANSWERED)
        throw new SpillwayError('IO', `${MOST_UNANSWERED} attempts to commit to ${quote(label)} got no clear reply.`);
      if (this.#attempts++ === MOST_ATTEMPTS)
        throw conflict(label, `committed to ${MOST_ATTEMPTS} times`, this.mayBeApplied);

      const outcome = await current.commit(context, this.#change);
      this.mayBeApplied = true;
      if (outcome === 'committed') {
        await current.maintain?.(context).catch((error: unknown) => {
          if (!(error instanceof SpillwayError)) throw error;
        });
        return true;
      }
      if (outcome === 'unknown') this.#unanswered++;
      store.context.counters.retries++;
      await delay(Math.random() * Math.min(PAUSE_MS.first * 2 ** (this.#attempts - 1), PAUSE_MS.longest));
    }
  }

  /** A write that has not read the table simply comes after the others. */
  #checkReads(state: TableState): void {
    const isStale = ({ tableId, version = this.#base.version }: TableVersion): boolean =>
      tableId === state.tableId && version !== state.version;
    if (overwrites(this.#change.mode) && this.#reads.some(isStale))
      throw conflict(this.#target.label, 'changed', this.mayBeApplied, 'after this run had read it');
  }
}
