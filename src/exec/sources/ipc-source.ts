import { type ByteInput, describeInput } from '../../io/fetch/byte-source.js';
import { checkReadOptions } from '../../io/fetch/read-options.js';
import { openInputs } from '../../io/ipc/inputs.js';
import { IpcTable } from '../../io/ipc/table.js';
import type { DeclaredColumns } from '../../io/table/table-columns.js';
import type { Source } from './source.js';
import type { LocationOptions, ReadOptions } from './sources.js';

export interface IpcSourceOptions extends LocationOptions {
  /** Tunes the range requests. */
  readonly read?: ReadOptions;
}

export function ipcSource(input: ByteInput, columns: DeclaredColumns, options: IpcSourceOptions): Source {
  const byteOptions = { ...options, read: checkReadOptions(options.read) };
  return {
    readsFiles: true,
    async open({ run, id, inspecting, demand }) {
      const { budget, signal } = run;
      const { account, reads: counters } = run.metrics.addReadAhead(id);
      const metrics = run.metrics.add(id, 'scan');
      const lent = { account, budget, signal, counters, inspecting };
      const inputs = await openInputs(input, byteOptions, lent, run.context(metrics));
      run.defer(() => inputs.close());
      run.metrics.progress.push(inputs);
      const table = await IpcTable.open(inputs, columns, run.context(metrics).account, demand);
      return {
        label: `arrow ${describeInput(input)}`,
        schema: table.schema,
        metrics,
        scan: ({ fields }) => ({ batches: (context) => table.read(context, fields) }),
      };
    },
  };
}
