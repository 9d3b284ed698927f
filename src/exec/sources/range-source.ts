import { type Progression, partsOf, rowsPerBatch } from '../../io/range.js';
import { columnReference } from '../../plan/bound/expressions.js';
import { INTEGER, type Schema } from '../../types/data-type.js';
import type { SplitSource } from '../parallel/split-source.js';
import type { Source } from './source.js';

const SCHEMA: Schema = [{ name: 'id', type: INTEGER, nullable: false }];
/** Enough work to be worth a message to another thread. */
const BATCHES_PER_SPLIT = 4;
const BYTES_PER_ROW = 8;

export function rangeSource(values: Progression): Source {
  return {
    open: async ({ run }) => ({
      label: `range of ${values.count} from ${values.first}${values.step === 1 ? '' : ` by ${values.step}`}`,
      schema: SCHEMA,
      order: [{ expression: columnReference(SCHEMA[0]!), descending: values.step < 0, nullsFirst: false }],
      statistics: { rows: values.count, columns: new Map([['id', { distinct: values.count }]]) },
      scan: ({ fields }) => ({
        input: { kind: 'range', wanted: fields.length > 0 },
        splits: rangeSplits(values, BATCHES_PER_SPLIT * rowsPerBatch(run.memory.settings.limits)),
      }),
    }),
  };
}

function rangeSplits(values: Progression, splitRows: number): SplitSource {
  return {
    *work() {
      let index = 0;
      for (const part of partsOf(values, splitRows)) {
        const progress = (index * splitRows + part.count) / values.count;
        yield { split: { ...part, index: index++ }, cost: BYTES_PER_ROW * part.count, footprint: 0, progress };
      }
    },
    depth: Infinity,
    hasRoom: true,
  };
}
