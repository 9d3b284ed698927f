// Sorts until it has spilled to the folder that it is given, says so, and waits to be killed.
import { tableFromArrays } from 'apache-arrow';
import { from } from '../../../dist/index.js';

async function* numbers() {
  for (let batch = 0; batch < 40; batch++) yield* tableFromArrays({ id: new Float64Array(10_000) }).batches;
  console.log('spilled');
  await new Promise((resolve) => process.stdin.on('end', resolve).resume());
}

await from(numbers())
  .sort('id')
  .toTable({ memory: '2MiB', threads: 1, spill: { directory: process.argv[2] } });
