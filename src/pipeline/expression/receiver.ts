import type { FunctionName, FunctionOptions } from '../../plan/calls/calls.js';
import type { Constant, Missing, Nulls, Typed, TypeOfOperand, Untyped } from '../typing/value-types.js';
import type { Expression } from './expression.js';

/** How the methods in this folder make an expression, whose class extends theirs and so cannot be imported. */
export const CALL: unique symbol = Symbol('call');

/** The expression that a method is called on. */
export interface Receiver<V> extends Typed<V> {
  [CALL]<T>(fn: FunctionName, others?: readonly unknown[], options?: FunctionOptions): Expression<T>;
}

/** The `T` of expressions that hold `Value`s, or that may. */
export type Holding<Value> = Value | Constant<Value> | Untyped | Missing;

/** A plain `Value`, or an expression of them. */
export type OperandOf<Value> = Value | null | Typed<Holding<Value>>;

/** An expression of `Result`s, which is null where a `V` or one of the operands `O` is. */
export type Yielding<Result, V, O = never> = Expression<Result | Nulls<V | TypeOfOperand<O>>>;
