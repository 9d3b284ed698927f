import { locate, quote, SpillwayError } from '../../errors.js';
import { mayMatch, type Summary, summaryOfConstant } from '../../plan/pruning.js';
import type { NumberedFile } from './footers.js';
import { summarizeChunk } from './statistics.js';
import { matchColumns } from './table-schema.js';
import type { Origin, ScanTask } from './unit.js';

/** A row group that may have rows for a scan. */
export interface Candidate {
  readonly place: string;
  readonly rows: number;
  readonly origins: readonly Origin[];
  /** How much of the file lies behind once it is read, from 0 to 1. */
  readonly progress: number;
}

/** The row groups of a file that statistics do not rule out. `onSkip` is called for each of the others. */
export function* candidatesOf(
  open: NumberedFile,
  task: ScanTask,
  prune: boolean,
  onSkip: () => void,
): Generator<Candidate> {
  const { metadata, file } = open;
  const { fields, filters } = task;
  const columns = matchColumns(open, fields);
  const absent = fields.find(({ nullable }, position) => !nullable && !columns[position]);
  if (absent) {
    throw new SpillwayError(
      'SCHEMA_MISMATCH',
      `${quote(file.name)} has no column ${quote(absent.name)}, which is declared not null.`,
    );
  }
  const positions = new Map(fields.map(({ name }, position) => [name, position]));

  function examine(index: number): Candidate | undefined {
    const place = `${quote(file.name)}, row group ${index}`;
    let where = place;
    try {
      const group = metadata.rowGroup(index);
      const leafAt = (position: number) => {
        where = `${place}, column ${quote(fields[position]!.name)}`;
        return columns[position]?.leaf;
      };
      const summaries = (name: string): Summary | undefined => {
        const position = positions.get(name)!;
        const [leaf, { type }] = [leafAt(position), fields[position]!];
        return leaf ? summarizeChunk(group, leaf, type) : summaryOfConstant(null, type);
      };
      if (group.rows === 0 || (prune && !filters.every((filter) => mayMatch(filter, summaries)))) return undefined;
      const origins = fields.map((_, position): Origin => {
        const leaf = leafAt(position);
        return leaf && leaf.type.kind !== 'null'
          ? { kind: 'chunk', leaf, chunk: group.chunk(leaf) }
          : { kind: 'constant', value: null };
      });
      return { place, rows: group.rows, origins, progress: (index + 1) / metadata.rowGroupCount };
    } catch (error) {
      throw locate(error, where);
    }
  }

  for (let index = 0; index < metadata.rowGroupCount; index++) {
    const candidate = examine(index);
    if (candidate) yield candidate;
    else onSkip();
  }
}
