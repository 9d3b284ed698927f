import { scanParquet } from 'spillway';

/** Prints the schema and the first rows of Parquet files, folders, globs or `s3://` URLs. */
export async function preview(locations: string[]): Promise<void> {
  const table = scanParquet(locations);
  const { fields } = await table.schema();
  const rows = await table.preview();
  console.log(['Schema', ...fields.map(({ name, type }) => `  ${name}: ${type}`)].join('\n'));
  console.log(`\nFirst rows\n${rows}`);
}
