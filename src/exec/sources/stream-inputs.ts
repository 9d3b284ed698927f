// A caller's stream is already open when it is given to us, so it needs care before a run gets to it, and if none does.

import { plansIn } from '../../plan/binder/step-definitions.js';
import type { LogicalPlan } from '../../plan/logical/plan.js';
import { isIterable, isNodeStream } from '../../streams/iterator-of.js';
import { leaveUnread } from '../../streams/one-shot.js';
import type { Source } from './source.js';

/** An error that nobody listens for ends the process. The stream keeps it for the run that reads it. */
function ignore(): void {}

/** What the caller gave a source to read. */
function inputOf(source: Source): unknown {
  return 'files' in source ? source.files : 'input' in source && source.input;
}

/** The plan that reads a source whose input may be a stream. */
export function planReading(source: Source): LogicalPlan<Source> {
  const input = inputOf(source);
  if (isNodeStream(input)) input.off('error', ignore).on('error', ignore);
  return { op: 'source', source };
}

/** Whether a source runs the caller's code: it pulls from a stream or an iterable, or reports invalid rows. */
export function callsCaller(source: Source): boolean {
  if ('options' in source && 'onInvalid' in source.options && typeof source.options.onInvalid === 'function')
    return true;
  return isStreamed(source);
}

/** Whether a source pulls from a stream or an iterable, which may give its items only once. */
export function isStreamed(source: Source): boolean {
  const input = inputOf(source);
  return isIterable(input) && !Array.isArray(input) && !(input instanceof Uint8Array);
}

/** Closes the streams of a plan whose run has ended before it got to them. */
export function closeUnread(plan: LogicalPlan<unknown>): void {
  for (const step of plansIn(plan)) {
    const input = step.op === 'source' && inputOf(step.source as Source);
    if (isNodeStream(input) || (isIterable(input) && 'getReader' in input))
      leaveUnread(input as AsyncIterable<unknown>);
  }
}
