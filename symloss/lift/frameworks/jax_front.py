"""Interprets the jaxpr of a function's value and gradient."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Literal

from symloss.kernel.terms import Term, num, var
from symloss.lift.calling.code import Code
from symloss.lift.errors import LiftError, describe, random_operation, unknown_operation
from symloss.lift.frameworks.frontend import Batch, Floats, Shape, wrong_result
from symloss.lift.tracing import building as al
from symloss.lift.tracing import runs
from symloss.lift.tracing.interpreter import ELEMENTWISE, Terms, Tracer, apply, each, fold, linear

# Before JAX 0.8, this was experimental.
_enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64
# JAX 0.12 computes these functions of its own from the bits of the argument, for accuracy.
_BY_NAME: dict[str, Callable[[Term], Term]] = {
    "exp_neg_sq": lambda x: al.exp(al.neg(al.power(x, 2))),
    "exp_neg_half_sq": lambda x: al.exp(al.div(al.power(x, 2), -2)),
    **dict.fromkeys(("ndtr", "_ndtr"), ELEMENTWISE["ndtr"]),
}
_ALIASES = {
    "add_any": "add",
    "logistic": "sigmoid",
    "max": "maximum",
    "min": "minimum",
    "is_finite": "isfinite",
    "lt_to": "lt",
    "le_to": "le",
    "eq_to": "eq",
}
_LOGICAL = frozenset({"and", "or", "not", "xor"})
_REDUCTIONS = {"reduce_and": "all", "reduce_or": "any"} | {
    f"reduce_{name}": name for name in ("sum", "prod", "max", "min")
}
_UNCHANGED = frozenset(
    {"convert_element_type", "stop_gradient", "copy", "copy_p", "device_put", "name"}
    | {"optimization_barrier", "sharding_constraint", "squeeze", "expand_dims"}
)
_LINEAR = frozenset(
    {"gather", "scatter", "scatter-add", "scatter_add", "slice", "dynamic_slice", "pad", "rev"}
    | {"dynamic_update_slice", "cumsum", "tile"}
)
_CALLS = frozenset(
    {"jit", "pjit", "closed_call", "core_call", "custom_jvp_call", "custom_vjp_call"}
    | {"remat", "remat2", "checkpoint", "custom_vjp_call_jaxpr"}
)

# The parameters that the rules read, and those that cannot change a result's value.
_PARAMETERS = frozenset(
    {"axes", "axis", "y", "dimension", "dimensions", "permutation", "sizes", "shape", "new_sizes"}
    | {"broadcast_dimensions", "dimension_numbers", "num_keys", "is_stable", "rounding_method"}
    | {"new_dtype", "out_dtype", "index_dtype", "preferred_element_type", "weak_type"}
    | {"accuracy", "precision", "sharding", "out_sharding"}
)
_SHAPED = frozenset(
    {"integer_pow", "clamp", "select_n", "broadcast_in_dim", "transpose", "concatenate", "stack"}
    | {"unstack", "split", "dot_general", "argmax", "argmin", "sort", "round", "reshape"}
    | {"one_minus_square", "fma", "fmuladd"}
)
# Every shape is compiled anew and run a few times, so compiling quickly is what counts.
_COMPILER_OPTIONS = {"xla_backend_optimization_level": 0}


class _Interpreter:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer

    def call(self, closed: Any, inputs: Sequence[Terms]) -> list[Terms]:
        jaxpr = getattr(closed, "jaxpr", closed)
        known = dict(zip(jaxpr.invars, inputs, strict=True))
        for name, constant in zip(jaxpr.constvars, getattr(closed, "consts", ()), strict=True):
            known[name] = self._constant(constant, name.aval.dtype)

        def read(atom: Any) -> Terms:
            if isinstance(atom, Literal):
                return self._constant(atom.val, atom.aval.dtype)
            return known[atom]

        for equation in jaxpr.eqns:
            results = self._equation(equation, [read(atom) for atom in equation.invars])
            if not isinstance(results, list):
                results = [results]
            for name, result in zip(equation.outvars, results, strict=True):
                if np.asarray(result).dtype == object:
                    result = each(self._cast(name.aval.dtype), result)
                known[name] = result.reshape(name.aval.shape)
        return [read(atom) for atom in jaxpr.outvars]

    def _constant(self, item: Any, dtype: Any) -> Terms:
        if jnp.issubdtype(dtype, jax.dtypes.prng_key):
            raise random_operation("of a jax.random key")
        return self._from_numbers(np.asarray(item).astype(dtype))

    def _from_numbers(self, array: Any) -> Terms:
        """Terms, unless the array tells grouped classes apart: it then stays as numbers."""
        groups = self.tracer.groups
        return array if groups and groups.tells_apart(array) else self.tracer.constants(array)

    def _as_terms(self, array: Any) -> Terms:
        return array if array.dtype == object else self.tracer.constants(array)

    def _in_numbers(self, equation: Any, args: list[Any]) -> list[Terms] | None:
        """The results of a step on constants that is better left to JAX, as arange(N) == y is."""
        groups, name = self.tracer.groups, equation.primitive.name
        terms = [array for array in args if array.dtype == object]
        if groups is None or len(terms) == len(args):
            return None
        if any(term.names for array in terms for term in runs.tally(array)):
            return None
        numbers = [self._plain(x, v.aval.dtype) for x, v in zip(args, equation.invars, strict=True)]
        if not groups.is_left_to_the_framework(numbers, name in ("gather", "dynamic_slice")):
            return None
        return self._bound(equation, numbers)

    def _bound(self, equation: Any, numbers: Iterable[Any]) -> list[Terms]:
        results = equation.primitive.bind(*map(jnp.asarray, numbers), **equation.params)
        results = results if equation.primitive.multiple_results else [results]
        return [self._from_numbers(np.asarray(result)) for result in results]

    def _cast(self, dtype: Any) -> Callable[[Term], Term]:
        if dtype == np.bool_:
            return al.truth
        if jnp.issubdtype(dtype, jnp.unsignedinteger):
            return lambda term: self.tracer.unsigned(term, jnp.iinfo(dtype).bits)
        if jnp.issubdtype(dtype, jnp.complexfloating):
            raise unknown_operation("of a complex array")
        return al.number if jnp.issubdtype(dtype, jnp.floating) else self.tracer.whole

    def _equation(self, equation: Any, args: list[Terms]) -> Any:
        name, options = equation.primitive.name, equation.params
        result = equation.outvars[0].aval if equation.outvars else None
        if name.startswith(("random_", "threefry", "rng_")):
            raise random_operation(f"jax {name}")
        if name in _CALLS:
            body = options.get("jaxpr") or options.get("fun_jaxpr") or options["call_jaxpr"]
            if name == "custom_jvp_call" and (rule := _BY_NAME.get(_own_function(body))):
                return each(rule, *args)
            return self.call(body, args)
        if (plain := self._in_numbers(equation, args)) is not None:
            return plain
        args = [*map(self._as_terms, args)]
        if result is None:
            if not name.startswith("debug_"):  # it has some effect other than to print
                raise unknown_operation(f"jax {name}")
            return []
        if _ALIASES.get(name, name) in ELEMENTWISE or name in _REDUCTIONS or name in _SHAPED:
            for key in options.keys() - _PARAMETERS:
                if options[key] is not None:
                    return self._concrete(equation, args, f" with {key}")
        if name in ("reduce_and", "reduce_or") and result.dtype != np.bool_:
            return self._concrete(equation, args)  # on integers they act on each bit
        if name in _LOGICAL and result.dtype == np.bool_:
            return apply(f"logical_{name}", *args)
        whole = name == "div" and jnp.issubdtype(result.dtype, jnp.integer)
        if _ALIASES.get(name, name) in ELEMENTWISE and not whole:
            return apply(_ALIASES.get(name, name), *args)
        if name in _REDUCTIONS:
            return fold(_REDUCTIONS[name], args[0], options["axes"])
        if name in _UNCHANGED or (name == "reshape" and options["dimensions"] is None):
            return args
        if name in _LINEAR and jnp.issubdtype(result.dtype, jnp.floating):
            return self._linear(equation, args)
        shaped = self._structural(name, args, options, result)
        return self._concrete(equation, args) if shaped is None else shaped

    def _structural(self, name: str, args: list[Terms], options: Any, result: Any) -> Any:
        match name:
            case "integer_pow":
                return apply("pow", args[0], num(options["y"]))
            case "one_minus_square":
                return apply("sub", 1, apply("square", args[0]))
            case "fma" | "fmuladd":
                return apply("add", apply("mul", args[0], args[1]), args[2])
            case "clamp":
                return apply("minimum", apply("maximum", args[1], args[0]), args[2])
            case "select_n":
                return each(_select, *args)
            case "broadcast_in_dim":
                sizes = dict(zip(options["broadcast_dimensions"], args[0].shape, strict=True))
                shape = [sizes.get(axis, 1) for axis in range(result.ndim)]
                return np.broadcast_to(args[0].reshape(shape), result.shape)
            case "reshape":  # one that transposes first
                return args[0].transpose(options["dimensions"])
            case "transpose":
                return args[0].transpose(options["permutation"])
            case "concatenate":
                return np.concatenate(args, options["dimension"])
            case "stack":
                return np.stack(args, options["axis"])
            case "unstack":
                return list(np.moveaxis(args[0], options["axis"], 0))
            case "split":
                return np.split(args[0], np.cumsum(options["sizes"])[:-1], options["axis"])
            case "dot_general":
                return _dot(args[0], args[1], *options["dimension_numbers"])
            case "argmax" | "argmin":
                best = self.tracer.best(args[0], options["axes"][0], name == "argmax")
                return self.tracer.constants(best)
            case "sort" if options["num_keys"] == 1:
                order = self.tracer.argsort(args[0], options["dimension"])
                return [np.take_along_axis(arg, order, options["dimension"]) for arg in args]
            case "round":
                even = options["rounding_method"] == jax.lax.RoundingMethod.TO_NEAREST_EVEN
                return each(lambda term: self.tracer.rounded(term, "jax round", even), args[0])
            case "scan":
                return self._scan(args, options)
            case "cond":
                chosen = self.tracer.pin(args[0].item(), "the index of lax.switch")
                return self.call(options["branches"][int(chosen)], args[1:])
        return None

    def _scan(self, args: list[Terms], options: Any) -> list[Terms]:
        if "ft_in" in options:  # from JAX 0.12, the arguments' roles are a tree
            fixed, carried, _ = (len(list(part)) for part in options["ft_in"].update(args).unpack())
        else:
            fixed, carried = options["num_consts"], options["num_carry"]
        carry, steps = args[fixed : fixed + carried], {}
        for step in range(options["length"])[:: -1 if options["reverse"] else 1]:
            slices = [array[step, ...] for array in args[fixed + carried :]]
            results = self.call(options["jaxpr"], [*args[:fixed], *carry, *slices])
            carry, steps[step] = results[:carried], results[carried:]
        return [*carry, *map(np.stack, zip(*map(steps.__getitem__, sorted(steps)), strict=True))]

    def _plain(self, array: Terms, dtype: Any) -> Any:
        if array.dtype != object:
            return array
        return each(lambda term: self.tracer.pin(term, "an index"), array).astype(dtype)

    def _linear(self, equation: Any, args: list[Terms]) -> Terms:
        dtypes = [atom.aval.dtype for atom in equation.invars]
        floating = [jnp.issubdtype(dtype, jnp.floating) for dtype in dtypes]
        indices = {i: self._plain(args[i], dtypes[i]) for i, f in enumerate(floating) if not f}

        def kernel(basis: list[Floats]) -> Any:
            vectors = iter(basis)
            inputs = [
                indices[i] if i in indices else next(vectors).astype(dtype)
                for i, dtype in enumerate(dtypes)
            ]
            return equation.primitive.bind(*map(jnp.asarray, inputs), **equation.params)

        return linear(kernel, [a for a, f in zip(args, floating, strict=True) if f], self.tracer)

    def _concrete(self, equation: Any, args: list[Terms], detail: str = "") -> list[Terms]:
        """An operation without a rule, which is fine on constants, masks and indices."""
        dtypes = [atom.aval.dtype for atom in equation.invars]
        for array, dtype in zip(args, dtypes, strict=True):
            if jnp.issubdtype(dtype, jnp.floating) and any(x.names for x in runs.tally(array)):
                error = unknown_operation(f"jax {equation.primitive.name}{detail}")
                return [self.tracer.unknown(error, out.aval.shape) for out in equation.outvars]
        return self._bound(equation, map(self._plain, args, dtypes))


def _own_function(body: Any) -> str:
    """The name of the function that was traced into this jaxpr, if it is one of JAX's own."""
    source = getattr(getattr(body, "jaxpr", body).debug_info, "func_src_info", None) or ""
    name, _, place = source.partition(" at ")
    return name if place.startswith(os.path.dirname(jax.__file__)) else ""


def _select(which: Term, *cases: Term) -> Term:
    if len(cases) == 2:
        return al.where(which, cases[1], cases[0])
    chosen = cases[0]
    for index, case in enumerate(cases[1:], 1):
        chosen = al.where(al.compare(which, "==", index), case, chosen)
    return chosen


def _dot(left: Terms, right: Terms, summed: Any, stacked: Any) -> Terms:
    arranged = []
    for array, inner, outer in zip((left, right), summed, stacked, strict=True):
        free = [axis for axis in range(array.ndim) if axis not in (*inner, *outer)]
        sizes = [int(np.prod([array.shape[a] for a in axes])) for axes in (outer, free, inner)]
        arranged.append(array.transpose([*outer, *free, *inner]).reshape(sizes))
    return fold("sum", apply("mul", arranged[0][:, :, None], arranged[1][:, None]), -1)


@contextmanager
def _staging(batch: Batch) -> Iterator[None]:
    try:
        with _enable_x64(batch.outputs.dtype == np.float64):
            yield
    except jax.errors.TracerBoolConversionError as error:
        raise LiftError(
            f"the code takes a Python branch on a JAX array: {describe(error)}. "
            "jax.jit cannot follow it either. Use jnp.where or lax.cond."
        ) from error
    except (jax.errors.ConcretizationTypeError, jax.errors.TracerArrayConversionError) as error:
        raise LiftError(
            f"a value leaves the framework: {describe(error)}. Keep it in a JAX array."
        ) from error


class JaxFrontend:
    title = "JAX"
    default_dtype = "float32"
    compiles = True

    def __init__(self, code: Code) -> None:
        self.code = code
        self.result_shapes: dict[tuple[Shape, Shape], Shape] = {}
        self._both = jax.value_and_grad(self._total)
        self._compiled = jax.jit(
            jax.value_and_grad(self._scaled), compiler_options=_COMPILER_OPTIONS
        )

    def _total(self, output: Any, target: Any, scalars: Mapping[str, Any]) -> Any:
        result = self.code.evaluate_batch(
            output, target, scalars, lambda items: jnp.asarray(items, dtype=output.dtype)
        )
        if not isinstance(result, jax.Array | np.ndarray):
            raise wrong_result(result, "an array")
        self.result_shapes[output.shape, target.shape] = result.shape
        return jnp.sum(result) + jnp.zeros((), output.dtype)

    def _scaled(self, output: Any, target: Any, scalars: Mapping[str, Any], one: Any) -> Any:
        """With a 1 that XLA cannot see, or it folds arrays of constants, slowly and noisily."""
        return one * self._total(output, target, scalars)

    def _inputs(self, batch: Batch) -> tuple[Any, Any, dict[str, Any]]:
        scalars = {k: np.asarray(v, batch.outputs.dtype) for k, v in batch.parameters.items()}
        return batch.outputs, batch.targets, scalars

    def run(self, batch: Batch) -> tuple[float, Floats]:
        with _staging(batch):
            total, gradient = self._compiled(*self._inputs(batch), np.ones((), batch.outputs.dtype))
            return float(total), np.asarray(gradient, dtype=float)

    def trace(self, batch: Batch, symbols: Terms, tracer: Tracer) -> tuple[Terms, Terms]:
        scalars = [np.array(var(name), dtype=object) for name in sorted(batch.parameters)]
        with _staging(batch):
            closed = jax.make_jaxpr(self._both)(*self._inputs(batch))
            inputs = [symbols, tracer.constants(batch.targets), *scalars]
            total, gradient = _Interpreter(tracer).call(closed, inputs)
        return total, gradient
