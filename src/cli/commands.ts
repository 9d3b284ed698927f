import { invalidPlan } from '../errors/messages.js';
import { type DescribeOptions, fromRows, type Pipeline, type RunOptions } from '../index.js';
import { displayWidth, showWhole } from '../io/preview/terminal-text.js';
import { typeName } from '../types/data-type.js';
import type { Arguments } from './arguments.js';
import { DISTINCT, type Flag, type FlagGroup, rowsFlag, toFlag, WRITER } from './flags.js';
import { columnsOf, openInput, STANDARD, storeOptionsOf } from './input.js';
import { planWrite } from './output.js';
import { refuseOverlap } from './overlap.js';
import { rowsInWords } from './progress.js';
import { schemaConstant } from './schema-constant.js';
import { type Host, print } from './terminal.js';

/** One use of a command. */
export interface SubcommandCall {
  readonly given: Arguments;
  /** The values of the command's own flags. */
  readonly own: { readonly rows?: number; readonly to?: string } & DescribeOptions;
  readonly host: Host;
  readonly run: RunOptions;
  /** Says something on a terminal, beside the result. */
  remark(text: string): Promise<void>;
}

export interface Subcommand {
  readonly summary: string;
  /** Whether it takes a source and a destination. The others take one location or several. */
  readonly converts?: boolean;
  readonly flags: readonly Flag[];
  /** The groups of flags that it takes besides those that all commands do. */
  readonly groups?: readonly FlagGroup[];
  readonly examples: readonly string[];
  execute(call: SubcommandCall): Promise<void>;
}

const HEAD_ROWS = 10;
const PRINTED_AS = toFlag('print csv, tsv or ndjson, with whole values');

const read = ({ given, host, run }: SubcommandCall): Promise<Pipeline> => openInput(given.locations, given, host, run);

/** Prints rows as a table, or in the format that `--to` names. */
async function show<Row>(rows: Pipeline<Row>, { given, own, host, run }: SubcommandCall): Promise<void> {
  if (own.to === undefined) await print(host.stdout, await rows.preview(Number.MAX_SAFE_INTEGER, run));
  else await planWrite(STANDARD, own.to, given, host).run(rows, run);
}

function firstRows(rows: Pipeline, count: number | undefined): Pipeline {
  return count === undefined ? rows : rows.limit(Math.min(count, Number.MAX_SAFE_INTEGER));
}

export const COMMANDS: ReadonlyMap<string, Subcommand> = new Map(
  Object.entries<Subcommand>({
    head: {
      summary: 'Show the first rows',
      flags: [rowsFlag(`how many rows to show (${HEAD_ROWS})`), PRINTED_AS],
      examples: ['sales.parquet', "'logs/*.json.gz' -n 3 --to ndjson"],
      async execute(call) {
        await show(firstRows(await read(call), call.own.rows ?? HEAD_ROWS), call);
      },
    },
    count: {
      summary: 'Count the rows',
      flags: [],
      examples: ['s3://shop/sales/'],
      async execute(call) {
        const rows = await read(call);
        await print(call.host.stdout, String(await rows.count(call.run)));
      },
    },
    schema: {
      summary: 'List the columns and their types',
      flags: [PRINTED_AS],
      examples: ['customers.xlsx --sheet Active'],
      async execute(call) {
        const columns = (await columnsOf(await read(call), call.run)).map(({ name, type, nullable }) => ({
          column: name,
          type: typeName(type),
          nullable,
        }));
        if (call.own.to !== undefined) {
          return show(fromRows(columns, { schema: { column: 'string!', type: 'string!', nullable: 'bool!' } }), call);
        }
        const names = columns.map(({ column }) => showWhole(column));
        const width = names.reduce((most, name) => Math.max(most, displayWidth(name)), 0);
        const lines = columns.map(({ type, nullable }, place) => {
          const gap = ' '.repeat(width - displayWidth(names[place]!));
          return `${names[place]}${gap}  ${showWhole(type)}${nullable ? '' : '  not null'}`;
        });
        if (lines.length > 0) await print(call.host.stdout, lines.join('\n'));
      },
    },
    describe: {
      summary: 'Show the counts, bounds and mean of each column',
      flags: [DISTINCT, PRINTED_AS],
      examples: ['sales.csv', 'sales/ --columns region,price --distinct exact'],
      async execute(call) {
        const { distinct } = call.own;
        await show((await read(call)).describe({ distinct }), call);
        if (distinct !== 'exact') await call.remark('"distinct" is an estimate. To count, pass --distinct exact.');
      },
    },
    types: {
      summary: 'Print a schema constant to paste into TypeScript',
      flags: [],
      examples: ['events.ndjson'],
      async execute(call) {
        const columns = await columnsOf(await read(call), call.run);
        if (columns.length === 0) throw invalidPlan('The input has no columns, and a schema needs at least one.');
        await print(call.host.stdout, schemaConstant(columns));
      },
    },
    convert: {
      summary: 'Write the rows in another format, or to another place',
      converts: true,
      flags: [
        toFlag('csv, tsv, ndjson, parquet, arrow, xlsx or delta, if <to> does not show it'),
        rowsFlag('write only the first rows'),
      ],
      groups: [WRITER],
      examples: [
        'sales.csv.gz sales.parquet',
        'sales.parquet s3://shop/sales/ --partition-by year',
        'sales.parquet - --to ndjson',
      ],
      async execute({ given, own, host, run, remark }) {
        const [from, to] = given.locations as [string, string];
        const write = planWrite(to, own.to, given, host);
        if (!write.isTable) await refuseOverlap([from, to], write.folder, storeOptionsOf(given), host);
        const { rows } = await write.run(firstRows(await openInput([from], given, host, run), own.rows), run);
        if (to !== STANDARD) await remark(`Wrote ${rowsInWords(rows)}.`);
      },
    },
  }),
);
