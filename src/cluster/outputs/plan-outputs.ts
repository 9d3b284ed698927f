// What planning does for an output: it checks the destination once, and adds the steps that come before the files.

import type { Plan } from '../../exec/execute.js';
import { sortedBy } from '../../exec/sinks/encode-folder.js';
import { IcebergTable } from '../../io/iceberg/catalog/options.js';
import { checkComplete } from '../../io/lakehouse/write/columns.js';
import { commitBaseOf, isDue } from '../../io/lakehouse/write/commit.js';
import { overwrites } from '../../io/lakehouse/write/options.js';
import { existingFiles } from '../../io/write/folder-write.js';
import type { InsertStep } from '../../plan/logical/plan.js';
import type { JobOutput } from '../run/jobs.js';
import type { OperationScope } from '../run/scope.js';
import type { PinnedOutput, RunState } from '../run/state.js';
import { versionsReadBy } from '../run/state.js';
import { currentState, isTable, openTargetTable, placeOfFolder } from './places.js';

/** Looks at a destination as the job begins, and refuses one that may not be written to. */
export async function pinOutput(scope: OperationScope, output: JobOutput): Promise<PinnedOutput> {
  if (!isTable(output))
    return { existing: await existingFiles((await placeOfFolder(scope, output)).folder, output.layout) };
  const { target, context } = await openTargetTable(scope, output);
  const state = await target.load(context.store);
  if (!state) await target.checkVacant?.(context);
  return { isSkipped: !!state && !(await isDue(context.store, target.label, state, output.settings)) };
}

/** The rows of an output as its files get them. A table is pinned once their columns are known. */
export function rowsToWrite(scope: OperationScope, state: RunState, output: JobOutput, pinned: PinnedOutput): Plan {
  if (!isTable(output)) return sortedBy(output.plan, output.layout.keys);
  const describe: InsertStep['describe'] = async (given) => {
    const table = await openTargetTable(scope, output);
    if (pinned.target) return (await currentState(table, pinned.target)).layout.insertion;
    const current = (await table.target.load(table.context.store)) ?? (await table.target.create(given));
    const { tableId, layout } = current;
    if (
      overwrites(output.settings.mode) &&
      versionsReadBy(scope.job, state, output).some((read) => read.tableId === tableId)
    )
      checkComplete(given, layout.insertion.columns);
    const { blank: _, ...base } = commitBaseOf(current);
    pinned.target = { ...base, folder: layout.folder, given };
    return layout.insertion;
  };
  return { op: 'insert', input: output.plan, describe };
}

/** As `rowsToWrite`, for a plan that is only explained. That must not create an Iceberg table. */
export async function rowsToExplain(scope: OperationScope, state: RunState, output: JobOutput): Promise<Plan> {
  if (isTable(output) && output.destination instanceof IcebergTable) {
    const { target, context } = await openTargetTable(scope, output);
    if (!(await target.load(context.store))) return output.plan;
  }
  return rowsToWrite(scope, state, output, {});
}
