// The program in a process that is timed whole: it reads one job, writes its result, and ends by itself.
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import type { Job } from './job.js';

const { module, name, input }: Job<unknown> = deserialize(await buffer(process.stdin));
const { [name]: work } = await import(module);
process.stdout.write(serialize(await work(input)));
