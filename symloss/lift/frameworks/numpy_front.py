"""Runs NumPy code on object arrays whose elements carry terms. NumPy has no gradient to lift."""

from __future__ import annotations

import numpy as np

from symloss.kernel.terms import subterms, var
from symloss.lift.calling.code import Code
from symloss.lift.errors import LiftError
from symloss.lift.frameworks.frontend import Batch, Shape, wrong_result
from symloss.lift.frameworks.numpy_arrays import TRACER, Scalar, terms_of, wrap
from symloss.lift.frameworks.numpy_stand_ins import conversions_keep_terms, libraries_keep_terms
from symloss.lift.tracing import building as al
from symloss.lift.tracing.interpreter import Terms, Tracer, fold


class NumpyFrontend:
    title = "NumPy"
    default_dtype = "float64"
    compiles = False

    def __init__(self, code: Code) -> None:
        self.code = code
        self.result_shapes: dict[tuple[Shape, Shape], Shape] = {}

    def run(self, batch: Batch) -> tuple[float, None]:
        dtype = batch.outputs.dtype
        scalars = {name: dtype.type(number) for name, number in batch.parameters.items()}
        with np.errstate(all="ignore"):
            result = self.code.evaluate_batch(
                batch.outputs.copy(), batch.targets, scalars, lambda items: np.array(items, dtype)
            )
            if not isinstance(result, np.ndarray | np.number | float | int):
                raise wrong_result(result, "an array or a number")
            self.result_shapes[batch.outputs.shape, batch.targets.shape] = np.shape(result)
            return float(np.sum(result)), None

    def trace(self, batch: Batch, symbols: Terms, tracer: Tracer) -> tuple[Terms, None]:
        token = TRACER.set(tracer)
        try:
            scalars = {name: Scalar(var(name)) for name in batch.parameters}
            libraries = libraries_keep_terms(self.code.function)
            with np.errstate(all="ignore"), conversions_keep_terms(), libraries:
                result = self.code.evaluate_batch(wrap(symbols), batch.targets, scalars, np.array)
            total = fold("sum", terms_of(result), None)
            if tracer.lost_write is not None and al.NAN in subterms(total.item()):
                raise tracer.lost_write
            return total, None
        except ValueError as error:
            # NumPy reports a failed element conversion as "setting an element with a sequence".
            if isinstance(error.__cause__, LiftError):
                raise error.__cause__ from None
            raise
        finally:
            TRACER.reset(token)
