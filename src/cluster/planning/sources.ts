// Opens each source of a job once, and describes it to the binder and to the tasks from what was found then.

import { NO_NODE } from '../../exec/metrics/run-metrics.js';
import type { Source } from '../../exec/sources/source.js';
import { openSource } from '../../exec/sources/source.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { widthOf } from '../../plan/estimates/estimate.js';
import { LiteralList } from '../../plan/literals/literal-list.js';
import type { LogicalExpression } from '../../plan/logical/plan.js';
import { nodesIn } from '../../plan/logical/plan.js';
import type { SourceDescription } from '../../plan/statistics/source-description.js';
import type { OperationScope } from '../run/scope.js';
import type { PinnedSource } from '../run/state.js';
import { sum } from '../stages/division.js';
import type { JobInput } from '../stages/scans.js';
import type { PinnedDemand, StageSource } from '../stages/stage.js';
import { sourceAt } from '../tasks/open-task.js';

/** Whether a filter is plain data, which a task can prune a table's log by. */
function isPlain(filter: LogicalExpression): boolean {
  return nodesIn([filter]).every(
    (node) => !('plan' in node) && !(node.op === 'isIn' && node.values instanceof LiteralList),
  );
}

export function pinDemand({ filters, named, filtered = new Set(), others, combined }: Demand): PinnedDemand {
  // A later filter may count on an earlier one to have dropped the rows that it would fail for.
  const end = filters.findIndex((filter) => !isPlain(filter));
  return {
    filters: end < 0 ? filters : filters.slice(0, end),
    named: [...named],
    filtered: [...filtered],
    others,
    combined,
  };
}

/** Opens the source of a step. `earlier` are the sources that the job has opened before. */
export async function pinSource(
  scope: OperationScope,
  step: number,
  demand: Demand,
  earlier: readonly PinnedSource[],
): Promise<PinnedSource> {
  const { run, job } = scope;
  const source = sourceAt(scope, step);
  const snapshot = earlier.find((other) => other.step === step)?.table?.snapshot;
  // Only footers are wanted, and a task scans a table once, so its rows need no position.
  const opening = {
    run,
    id: NO_NODE,
    inspecting: !demand.bounded,
    demand: { ...demand, limited: undefined },
    snapshot,
  };
  const opened = await openSource(opening, source);
  const { label, order, statistics, summary, hidden = [] } = opened;
  const table = await opened.pin?.();
  const read = new Set(table?.files.map(({ name }) => name));
  const isRepeatable = 'repeatable' in job.steps[step]! && opened.listing;
  const pinned: PinnedSource = {
    step,
    label,
    schema: opened.schema.filter(({ name }) => !hidden.includes(name)),
    order,
    statistics: statistics && { ...statistics, columns: [...statistics.columns] },
    summary: summary && { ...summary, columns: [...summary.columns] },
    table,
    isWhole: opened.table !== undefined,
    hasView: opened.view !== undefined,
    others: isRepeatable
      ? { files: [...opened.listing!()].filter(([name]) => !read.has(name)), folders: opened.skippedFolders!() }
      : undefined,
    versionsRead: run.versionsRead.get(source) ?? [],
  };
  // The first planning must see it just as the later ones will.
  const text = JSON.stringify(pinned);
  scope.scratch.hold(text.length);
  return JSON.parse(text);
}

export function describeSource(pinned: PinnedSource, source: Source): Omit<SourceDescription, 'id'> {
  const { label, schema, order, statistics, summary, table, others } = pinned;
  const versions = (): (readonly [string, string])[] =>
    table!.files.map(({ name, size, version }) => [name, version ?? String(size)]);
  return {
    label,
    schema,
    order,
    statistics: statistics && { ...statistics, columns: new Map(statistics.columns) },
    summary: summary && { ...summary, columns: new Map(summary.columns) },
    table: pinned.isWhole ? source : undefined,
    listing: others && (() => [...versions(), ...others.files]),
    skippedFolders: others && (() => others.folders),
  };
}

/** What the planner divides a source by, and what the tasks open it by. */
export function stageSourceOf(pinned: PinnedSource, source: Source, asked: Demand): [JobInput, StageSource] {
  const { step, schema, statistics } = pinned;
  const demand = pinDemand(asked);
  if (source.format === 'range') return [{ kind: 'range', values: source.values }, { kind: 'range' }];
  if (!pinned.table) {
    const bytes = (statistics?.rows ?? 0) * sum(schema.map(({ type }) => widthOf(type)));
    return [
      { kind: 'memory', bytes },
      { kind: 'memory', step, demand, schema },
    ];
  }
  const { files, ...table } = pinned.table;
  const hasParts = source.format === 'parquet' || table.snapshot !== undefined;
  return [
    { kind: 'table', files, constants: table.constants, hasParts },
    { kind: 'table', step, demand, table, isRepeatable: hasParts && !pinned.hasView },
  ];
}
