import type { Account } from '../../memory/account.js';
import type { BudgetShare } from '../../memory/budget.js';
import { type Count, Counters } from '../../memory/counters.js';
import { inPlanOrder, type PhysicalNode, type PhysicalPlan } from '../physical/plan.js';
import {
  formatMetrics,
  type MetricsHandle,
  newCounters,
  type OperatorMetrics,
  readsOf,
  statsOf,
} from './operator-metrics.js';
import type { RunStats } from './stats.js';

/** In place of a node's id, for the operators that serve the whole run, such as the one that makes its output. */
export const NO_NODE = -1;

/** What a run has done, kept by the ids of its plan's nodes and of its opened sources. */
export class RunMetrics {
  /** The rows of the result, and the requests of its destination. Each source has counters of its own. */
  readonly output = { rows: 0, ...newCounters() };
  /** How far each source has got, if it can tell. */
  readonly progress: { fraction: number | undefined }[] = [];
  /** In the order in which they were made. */
  readonly operators: OperatorMetrics[] = [];
  /** Once there is a plan, the stats list operators in its order. */
  plan: PhysicalPlan | undefined;
  readonly #byId = new Map<number, OperatorMetrics[]>();
  readonly #openAccount: () => Account;
  readonly #budget: BudgetShare;
  readonly #started = performance.now();

  constructor(budget: BudgetShare, openAccount: () => Account) {
    this.#budget = budget;
    this.#openAccount = openAccount;
  }

  /** Opens the account and counters of an operator that works for a node or a source. */
  add(id: number, name: string, kind: 'streaming' | 'blocking' = 'streaming'): MetricsHandle {
    const account = this.#openAccount();
    const { allocator } = account;
    const handle = { account: account.address, counters: Counters.allocate(allocator), blocking: kind === 'blocking' };
    const counters = new Counters(allocator, handle.counters);
    const operator = { name, handle, account, counters, reads: newCounters() };
    this.operators.push(operator);
    this.#byId.set(id, [...(this.#byId.get(id) ?? []), operator]);
    return handle;
  }

  /** Opens the account that a source fetches into, and the counters of what it fetches and skips. */
  addReadAhead(id: number): Pick<OperatorMetrics, 'account' | 'reads'> {
    this.add(id, 'read-ahead');
    return this.operators.at(-1)!;
  }

  /** Adds to the rows of the result. */
  countRows(rows: number): void {
    this.output.rows += rows;
  }

  /** The operators of some nodes, with those of the sources that they scan. */
  #of(nodes: readonly PhysicalNode[]): OperatorMetrics[] {
    const ids = nodes.flatMap((node) => (node.op === 'scan' ? [node.source, node.id] : [node.id]));
    return ids.flatMap((id) => this.#byId.get(id) ?? []);
  }

  /** Lines that say what some nodes did, unless the last of them was never reached. */
  analyze(nodes: readonly PhysicalNode[]): string[] | undefined {
    return this.#byId.has(nodes.at(-1)!.id) ? formatMetrics(this.#of(nodes)) : undefined;
  }

  /** Notes that the executor has got to a node, which may need no operator. */
  reach(id: number): void {
    if (!this.#byId.has(id)) this.#byId.set(id, []);
  }

  /** A number that grows as long as the run gets anything done. */
  get work(): number {
    const { requests, bytesRead } = readsOf(this.operators, this.output);
    return this.#total('rows') + requests + bytesRead;
  }

  stats(done: boolean): RunStats {
    const fractions = this.progress.map(({ fraction }) => fraction ?? Number.NaN);
    const fraction = done ? 1 : fractions.reduce((sum, part) => sum + part / fractions.length, 0);
    return {
      done,
      fraction: Number.isNaN(fraction) ? undefined : fraction,
      rows: this.output.rows,
      ...readsOf(this.operators, this.output),
      emptyRowsSkipped: this.#total('emptyRowsSkipped'),
      rowsRejected: this.#total('rowsRejected'),
      formulasEscaped: this.#total('formulasEscaped'),
      spilledBytes: this.#total('spilledBytes'),
      peakMemory: this.#budget.account.peak,
      elapsedMs: performance.now() - this.#started,
      files: [],
      operators: [...new Set([...this.#of(this.plan ? inPlanOrder(this.plan) : []), ...this.operators])].map(statsOf),
    };
  }

  close(): void {
    for (const { account, handle } of this.operators) {
      account.close();
      account.allocator.release(handle.counters);
    }
  }

  #total(count: Count): number {
    return this.operators.reduce((sum, { counters }) => sum + counters.get(count), 0);
  }
}
