// Turns pipelines into functions from iterable to iterable. Where one such function gets another's output, it carries
// on that plan, so that neighbours are optimised together and share one run.
import type { RecordBatch } from 'apache-arrow';
import { AsyncIterableX } from 'ix/asynciterable/asynciterablex';
import { captureCallStack, GIVEN_AT } from '../../errors/call-stacks.js';
import type { Plan } from '../../exec/execute.js';
import type { RunOptions } from '../../exec/run/options.js';
import { batchesOrSchema } from '../../exec/sinks/results.js';
import { addedBy } from '../../plan/logical/origins.js';
import { isIterable, isNodeStream } from '../../streams/iterator-of.js';
import { untilAnyAborts } from '../../streams/until-any-aborts.js';
import { wrongArgument } from '../arguments.js';
import { from } from '../sources/row-sources.js';
import { STEPS } from '../steps/callback-steps.js';
import { Pipeline } from '../steps/pipeline.js';

/** A function for `stream.pipeline()`, `stream.compose()`, ix's `pipe()` or a pipeline's. It can be used many times. */
export type Transform<Input = RecordBatch, Output = RecordBatch> = (
  source: Iterable<Input> | AsyncIterable<Input>,
  context?: { readonly signal?: AbortSignal | undefined },
) => AsyncIterableX<Output>;

/** A pipeline of any row type. */
export type AnyPipeline = Pick<Pipeline, 'plan'>;

type Items<Item> = Iterable<Item> | AsyncIterable<Item>;

/** How a transform gets from its input to its output. */
export interface Recipe<Input, Output> {
  /** The pipeline over the input, unless that is one already. */
  read(source: Items<Input>): Pipeline;
  steps?(input: Pipeline): Pipeline;
  deliver(plan: Plan, options: RunOptions): AsyncIterable<Output>;
  readonly options?: RunOptions | undefined;
}

/** The two ends of a transform from batches to batches. */
export const BATCHES = { read: from, deliver: batchesOrSchema } as const;

/** An output that is still only a plan. */
interface Continuable {
  build(signal: AbortSignal | undefined): Pipeline;
  readonly signals: readonly (AbortSignal | undefined)[];
}

const continuables = new WeakMap<object, Continuable>();

/** ix hands a signal only to its own kind of iterable. */
class Output<Item> extends AsyncIterableX<Item> {
  readonly #start: (signal: AbortSignal | undefined) => AsyncIterable<Item>;

  constructor(start: (signal: AbortSignal | undefined) => AsyncIterable<Item>) {
    super();
    this.#start = start;
  }

  [Symbol.asyncIterator](signal?: AbortSignal): AsyncIterator<Item> {
    return this.#start(signal)[Symbol.asyncIterator]();
  }
}

export function transformOf<Input, Item>(name: string, recipe: Recipe<Input, Item>): Transform<Input, Item> {
  const { read, steps = (input) => input, deliver, options } = recipe;
  // The source and the run are made only once the output is iterated, when this call has left the stack.
  const call = captureCallStack(transformOf);
  const located = { ...options, [GIVEN_AT]: call };
  const takesBatches = read === BATCHES.read;
  // Run options end a plan, since they are not meant for the transforms that follow.
  const staysOpen = deliver === BATCHES.deliver && !options;

  function transform(source: Items<Input>, context?: { readonly signal?: AbortSignal | undefined }): Output<Item> {
    if (!isIterable(source)) throw wrongArgument(name, 'an iterable or a stream as its input', source);
    const earlier = takesBatches ? continuables.get(source) : undefined;
    const signals = [
      ...(earlier?.signals ?? []),
      context?.signal && withCause(context.signal, source),
      options?.signal,
    ];
    function build(stop: AbortSignal | undefined): Pipeline {
      const given = takesBatches && source instanceof Pipeline ? source : earlier?.build(stop);
      return steps(given ?? new Pipeline(addedBy(call, read(withSignal(source, stop)).plan)));
    }
    const output = new Output((ofIteration) =>
      untilAnyAborts([...signals, ofIteration], (stop) => deliver(build(stop).plan, { ...located, signal: stop })),
    );
    if (staysOpen) continuables.set(output, { build, signals });
    return output;
  }
  // Given to a pipeline's `pipe`, the steps join that pipeline.
  return takesBatches && staysOpen ? Object.assign(transform, { [STEPS]: steps }) : transform;
}

const causes = new WeakMap<AbortSignal, AbortSignal>();

/**
 * `stream.pipeline()` destroys its streams with its error, and then aborts its transforms' signal with no reason. They
 * should throw that same error, as one that only reads its stream does, or Node 24 reports an AggregateError of the
 * two.
 */
function withCause(signal: AbortSignal, source: unknown): AbortSignal {
  if (!causes.has(signal) && !signal.aborted && isNodeStream(source)) {
    const controller = new AbortController();
    signal.addEventListener('abort', () => controller.abort(source.errored ?? signal.reason), { once: true });
    causes.set(signal, controller.signal);
  }
  return causes.get(signal) ?? signal;
}

function withSignal<Item>(source: Items<Item>, signal: AbortSignal | undefined): Items<Item> {
  if (!(source instanceof AsyncIterableX)) return source;
  return { [Symbol.asyncIterator]: () => source[Symbol.asyncIterator](signal) };
}

/** Stands for the input while a step's arguments are checked. */
const PLACEHOLDER: Pipeline = from([]);

/** Builds steps at once, so that mistakes show and expression callbacks run here, and puts them on each input later. */
export function stepsTransform(name: string, build: (input: Pipeline) => AnyPipeline): Transform {
  const { plan } = build(PLACEHOLDER);
  const call = captureCallStack(stepsTransform);
  const graft = (step: Plan, input: Plan): Plan =>
    step.op === 'source' ? input : addedBy(call, { ...step, input: graft(step.input, input) });
  return transformOf(name, { ...BATCHES, steps: (input) => new Pipeline(graft(plan, input.plan)) });
}
