import ExcelJS from 'exceljs';
import type { WorkbookInput } from './spillway-workbook.js';

/** Writes objects with the streaming writer, which keeps its default of no shared strings. */
export async function writeRows({ rows, formats, target }: WorkbookInput): Promise<void> {
  const workbook = new ExcelJS.stream.xlsx.WorkbookWriter({ filename: target, useStyles: true });
  const sheet = workbook.addWorksheet('Sheet1');
  sheet.columns = Object.keys(rows[0]!).map((key) => ({ key, header: key, style: { numFmt: formats[key] } }));
  for (const row of rows) sheet.addRow(row).commit();
  sheet.commit();
  await workbook.commit();
}
