// A stage's name says what it does, in a few words. It is shown where the rows must not be, so it has no value in it.

import { allInputsOf } from '../../plan/bound/inputs.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import { postOrder } from '../../plan/post-order.js';
import type { Division } from '../stages/division.js';
import type { StageOutput, StageSource } from '../stages/stage.js';

const LONGEST_NAME = 120;

const OUTPUTS = {
  rows: 'collect',
  count: 'count',
  partitions: 'shuffle',
  'key filters': 'find join keys',
  files: 'write',
};

function wordsFor(step: BoundPlan, sources: readonly StageSource[]): string | undefined {
  if (step.op === 'aggregate') return step.phase ? `${step.phase} aggregate` : step.op;
  if (step.op === 'ordered join') return 'join';
  if (step.op !== 'scan') return ['join', 'sort', 'window', 'limit', 'sample'].find((op) => op === step.op);
  const { kind } = sources[step.source]!;
  if (kind === 'callback') return step.label.replace('Call', 'call');
  if (kind === 'table')
    return `scan ${step.label.split(/[\\/ ]/).findLast((part) => part !== '' && !/[*=]/.test(part))}`;
  return kind === 'range' || kind === 'memory' ? `scan ${kind}` : undefined;
}

export function stageName({ groups }: Division, output: StageOutput, sources: readonly StageSource[]): string {
  const steps = postOrder(
    groups.map(({ plan }) => plan),
    allInputsOf,
  );
  const words = [...new Set(steps.flatMap((step) => wordsFor(step, sources) ?? []))].join(', ');
  const last = output.kind === 'count' && output.sample ? 'sample sort keys' : OUTPUTS[output.kind];
  return words ? `${words.length > LONGEST_NAME ? `${words.slice(0, LONGEST_NAME)}…` : words}, ${last}` : last;
}
