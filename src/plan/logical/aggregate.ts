import type { BoundAggregate } from '../bound/plan.js';

/** What an aggregate call is given apart from its arguments and its condition. */
export interface AggregateRequest {
  readonly fn: BoundAggregate['fn'] | 'median' | 'any' | 'every' | 'stringAgg';
  /** Of a quantile: from 0 to 1. */
  readonly fraction?: number;
}
