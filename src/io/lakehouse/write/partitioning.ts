import { invalidPlan, schemaMismatch, suggest } from '../../../errors/messages.js';
import { quote } from '../../../errors/spillway-error.js';
import type { Field } from '../../../types/data-type.js';
import { findField } from '../../../types/data-type.js';
import type { TableWriteSettings } from './options.js';

/** The column that `partitionBy` names. */
export function partitionColumn<Column extends Field>(columns: readonly Column[], name: string): Column {
  const column = findField(columns, name);
  if (column) return column;
  const names = columns.map((field) => field.name);
  throw invalidPlan(`partitionBy: no column ${quote(name)}. ${suggest(name, names)}`);
}

/** Refuses options that do not suit a table's partitioning. `own` spells that, and `respell` puts a given key in the same form. */
export function checkPartitioning(
  own: readonly string[],
  { partitionBy, mode }: TableWriteSettings,
  respell: (key: string) => string,
): void {
  if (new Set(own).size < own.length) throw invalidPlan('partitionBy names a key twice.');
  if (partitionBy && JSON.stringify(partitionBy.map(respell)) !== JSON.stringify(own)) {
    const its = own.length === 0 ? 'has no partitions' : `is partitioned by ${own.map(quote).join(', ')}`;
    throw schemaMismatch(`The table ${its}, which is not what partitionBy says. Leave partitionBy out.`);
  }
  if (mode === 'overwritePartitions' && own.length === 0)
    throw invalidPlan(
      'The mode "overwritePartitions" needs a table with partitions. To replace every row, use "overwrite".',
    );
}
