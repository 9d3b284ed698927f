import { FloatFunction, Rounding } from '../../kernels/codes.js';
import type { FunctionName } from '../../plan/calls/calls.js';
import type { Implementation } from '../functions/implementation.js';
import { LABEL_IMPLEMENTATIONS } from '../functions/label.js';
import { NESTED_IMPLEMENTATIONS } from '../functions/nested/implementations.js';
import { ofFloat, pow, rounding, sign } from '../functions/numbers.js';
import { PARTITION_IMPLEMENTATIONS } from '../functions/partition.js';
import { SCALAR_IMPLEMENTATIONS } from '../functions/scalar.js';
import { TEXT_IMPLEMENTATIONS } from '../functions/text/implementations.js';
import { TIME_IMPLEMENTATIONS } from '../functions/time/implementations.js';

export const IMPLEMENTATIONS: Readonly<Record<FunctionName, Implementation>> = {
  round: rounding(Rounding.HalfAway),
  floor: rounding(Rounding.Down),
  ceil: rounding(Rounding.Up),
  sqrt: ofFloat(FloatFunction.Sqrt),
  ln: ofFloat(FloatFunction.Ln),
  exp: ofFloat(FloatFunction.Exp),
  log10: ofFloat(FloatFunction.Log10),
  pow,
  sign,
  ...LABEL_IMPLEMENTATIONS,
  ...NESTED_IMPLEMENTATIONS,
  ...PARTITION_IMPLEMENTATIONS,
  ...SCALAR_IMPLEMENTATIONS,
  ...TEXT_IMPLEMENTATIONS,
  ...TIME_IMPLEMENTATIONS,
};
