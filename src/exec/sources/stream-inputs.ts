// A caller's stream is already open when it is given to us, so it needs care before a run gets to it, and if none does.

import { plansIn } from '../../plan/binder/step-definitions.js';
import type { LogicalPlan } from '../../plan/logical/plan.js';
import { isIterable, isNodeStream } from '../../streams/iterator-of.js';
import { leaveUnread } from '../../streams/one-shot.js';
import type { Source } from './source.js';

const streams = new WeakMap<object, AsyncIterable<unknown>>();
const pulled = new WeakSet<object>();

/** An error that nobody listens for ends the process. The stream keeps it for the run that reads it. */
function ignore(): void {}

/** The plan that reads `input`, which may be a stream, through `source`. */
export function planReading(input: unknown, source: Source): LogicalPlan<Source> {
  if (isNodeStream(input)) input.off('error', ignore).on('error', ignore);
  if (isNodeStream(input) || (isIterable(input) && 'getReader' in input))
    streams.set(source, input as AsyncIterable<unknown>);
  if (isIterable(input) && !Array.isArray(input) && !(input instanceof Uint8Array)) pulled.add(source);
  return { op: 'source', source };
}

/** Whether a source pulls from the caller's stream or iterable, and so runs the caller's code. */
export function pullsFromCaller(source: Source): boolean {
  return pulled.has(source);
}

/** Closes the streams of a plan whose run has ended before it got to them. */
export function closeUnread(plan: LogicalPlan<unknown>): void {
  for (const step of plansIn(plan)) {
    const stream = step.op === 'source' && streams.get(step.source as Source);
    if (stream) leaveUnread(stream);
  }
}
