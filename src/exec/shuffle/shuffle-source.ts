import type { Fetcher } from '../../io/fetch/fetcher.js';
import { readFrames } from '../../io/shuffle/read-frames.js';
import type { Files } from '../../io/store/store.js';
import type { Schema } from '../../types/data-type.js';
import { sameType } from '../../types/data-type.js';
import { timed } from '../metrics/timing.js';
import { batchSplits } from '../parallel/split-source.js';
import type { OpenSource, SourceOpening } from '../sources/source.js';

/** Ranges of shuffle files as a source, whose rows have `schema`. */
export function openShuffle(
  { run, id }: Pick<SourceOpening, 'run' | 'id'>,
  schema: Schema,
  files: Files,
  fetcher: Fetcher,
): OpenSource {
  const metrics = run.metrics.add(id, 'read shuffle');
  return {
    label: 'shuffle',
    schema,
    metrics,
    scan({ fields }) {
      const context = run.context(metrics);
      const isWhole =
        fields.length === schema.length &&
        fields.every(({ name, type }, place) => name === schema[place]!.name && sameType(type, schema[place]!.type));
      return {
        input: { kind: 'frames', schema, fields: isWhole ? undefined : fields },
        splits: batchSplits(run, timed(readFrames(context, files, fetcher), context)),
      };
    },
  };
}
