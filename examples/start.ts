// `npm start` runs a sample report. `npm start -- <location>` previews your own Parquet files or bucket.
import { SpillwayError } from 'spillway';
import { preview } from './start/preview.js';

const locations = process.argv.slice(2);

try {
  if (locations.length > 0) {
    // npm runs scripts in the package's folder, but relative paths are meant from where it was called.
    process.chdir(process.env.INIT_CWD ?? '.');
    await preview(locations);
  } else {
    // Imported here because only the sample needs DuckDB, to make its files.
    const { runSample } = await import('./start/sample.js');
    await runSample();
  }
} catch (error) {
  if (!(error instanceof SpillwayError)) throw error;
  console.error(`${error.code}: ${error.message}`);
  process.exitCode = 1;
}
