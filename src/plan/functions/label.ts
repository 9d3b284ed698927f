import { INT32, STRING } from '../../types/data-type.js';
import type { LabelFunction } from '../calls/label.js';
import { convert, typed } from '../typing/operands.js';
import type { Signature } from './signature.js';

export const LABEL_FUNCTIONS: Readonly<Record<LabelFunction, Signature>> = {
  label: ({ operands, options }) => ({ args: [convert(typed(operands[0]), INT32)], type: STRING, options }),
};
