import { locate, locating, quote } from '../../errors/spillway-error.js';
import { cellOptions, type SheetFormat } from '../../io/xlsx/options.js';
import { type OutputEncoding, type Plan, startRows } from '../execute.js';
import { NO_NODE } from '../metrics/run-metrics.js';
import { measured, waitedFor } from '../metrics/timing.js';

/** A sheet, with the plan of its rows. */
export interface PlannedSheet extends SheetFormat {
  readonly plan: Plan;
}

/** The bytes of a workbook with a sheet for each plan. All the sheets are checked before any is started. */
export function encodeWorkbook(sheets: readonly PlannedSheet[]): OutputEncoding<Uint8Array> {
  const encode: OutputEncoding<Uint8Array>['encode'] = async function* (run, chains, count) {
    const { checkColumns, XlsxWriter } = await import('../../io/xlsx/writer.js');
    const checked = sheets.map((sheet, index) =>
      locating('Sheet', sheet.name, () => checkColumns(sheet, chains[index]!.schema)),
    );
    const context = run.context(run.metrics.add(NO_NODE, 'output'));
    using writer = new XlsxWriter(context.account, checked, { threads: run.options.threads });
    for (const [index, sheet] of sheets.entries()) {
      const cells = startRows(run, chains[index]!, { op: 'xlsx', cells: cellOptions(sheet) });
      for await (const batch of measured(waitedFor(cells, context), context)) {
        try {
          yield* writer.write(batch);
        } catch (error) {
          throw locate(error, `Sheet ${quote(sheet.name)}`);
        }
        count(batch.length);
        await context.pause();
      }
      await writer.endSheet();
    }
    yield* writer.end();
  };
  return { plans: sheets.map(({ plan }) => plan), encode };
}
