import { FloatFunction, Rounding } from '../../kernels/codes.js';
import type { FunctionName } from '../../plan/calls/calls.js';
import type { Implementation } from '../functions/implementation.js';
import { ofFloat, pow, rounding } from '../functions/numbers.js';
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
  pow,
  ...SCALAR_IMPLEMENTATIONS,
  ...TEXT_IMPLEMENTATIONS,
  ...TIME_IMPLEMENTATIONS,
};
