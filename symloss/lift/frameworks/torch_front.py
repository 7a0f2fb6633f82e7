"""Runs PyTorch code on real tensors, forward and backward, keeping a term for each element.

Terms are kept by storage, so views and writes through views need no rules.
"""

from __future__ import annotations

import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from torch._decomp import decomposition_table
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

from symloss.kernel.terms import Term, var
from symloss.lift.calling.code import Code
from symloss.lift.errors import LiftError, escape, random_operation, unknown_operation
from symloss.lift.frameworks.frontend import Batch, Floats, Shape, wrong_result
from symloss.lift.frameworks.logged import Logged, watching
from symloss.lift.frameworks.torch_rules import BITWISE, LINEAR, RULES, SHAPE_ONLY, STORAGE_OPTIONS
from symloss.lift.tracing import building as al
from symloss.lift.tracing import runs
from symloss.lift.tracing.interpreter import Terms, Tracer, each, is_stepwise, linear

_EXITS = {"numpy", "tolist", "__array__", "__dlpack__", "data_ptr", "apply_"}
_PICKING = frozenset({"index", "index_select", "gather", "take", "embedding"})
_SHORT = 100  # elements of a tensor that may list some classes


def _tensors(tree: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _is_exact(tensor: torch.Tensor) -> bool:
    return not (tensor.is_floating_point() or tensor.is_complex())


def _numbers(tensor: torch.Tensor) -> Any:
    """The tensor's own values, as a NumPy array."""
    with torch._C.DisableTorchFunction(), _disable_current_modes():
        plain = tensor.detach()
        return (plain.float() if plain.dtype == torch.bfloat16 else plain).numpy(force=True)


def _overwritten(func: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[torch.Tensor]:
    """The arguments that the operation writes to."""
    declared = func._schema.arguments
    given = {**dict(zip((argument.name for argument in declared), args, strict=False)), **kwargs}
    written = [a.name for a in declared if a.alias_info is not None and a.alias_info.is_write]
    return _tensors([given.get(name) for name in written])


_signature = cache(inspect.signature)


class _Memory:
    """The term in each cell of each storage, or None where the cell holds a plain constant."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.cells: dict[int, tuple[Any, Terms]] = {}  # holding the storage keeps its id unique

    def _locate(self, tensor: torch.Tensor) -> tuple[Terms, Any]:
        storage = tensor.untyped_storage()
        size = storage.nbytes() // tensor.element_size()
        _, cells = self.cells.get(storage._cdata, (None, np.empty(0, dtype=object)))
        if storage._cdata not in self.cells or len(cells) < size:  # new, or resized
            self.cells[storage._cdata] = storage, np.append(cells, np.full(size - len(cells), None))
        steps = zip(np.indices(tensor.shape, sparse=True), tensor.stride(), strict=True)
        places = sum((index * stride for index, stride in steps), tensor.storage_offset())
        return self.cells[storage._cdata][1], np.asarray(places)

    def _stored(self, tensor: torch.Tensor) -> Terms:
        cells, places = self._locate(tensor)
        return cells[places.ravel()].reshape(places.shape)  # type: ignore[no-any-return]

    def _is_plain(self, tensor: torch.Tensor) -> bool:
        return tensor.untyped_storage()._cdata not in self.cells

    def varies(self, tensor: torch.Tensor) -> bool:
        if self._is_plain(tensor):
            return False
        return any(term is not None and term.names for term in runs.tally(self._stored(tensor)))

    def read(self, tensor: torch.Tensor) -> Terms:
        if self._is_plain(tensor):
            return self.tracer.constants(_numbers(tensor))
        terms = self._stored(tensor)
        if None in runs.tally(terms):
            missing = np.asarray(np.equal(terms, np.array(None)), dtype=bool)
            numbers = _numbers(tensor)
            terms[missing] = self.tracer.constants(
                numbers if missing.all() else numbers[missing]
            ).ravel()
        return terms

    def write(self, tensor: torch.Tensor, terms: Any) -> None:
        if terms is None and self._is_plain(tensor):
            return
        cells, places = self._locate(tensor)
        array = np.asarray(terms, dtype=object)
        if terms is not None:
            array = each(self.cast(tensor.dtype), array)
        if array.size != places.size:
            array = np.broadcast_to(array, places.shape)
        cells[places.ravel()] = array.ravel()

    def cast(self, dtype: torch.dtype) -> Callable[[Term], Term]:
        if dtype == torch.bool:
            return al.truth
        if dtype.is_complex:
            raise unknown_operation("of a complex tensor")
        if dtype.is_floating_point:
            return al.number
        if dtype.is_signed:
            return self.tracer.whole
        return lambda term: self.tracer.unsigned(term, torch.iinfo(dtype).bits)


class _NotModelled(Exception):
    """An operation was given an argument that its rule does not cover."""


class _Interpreter(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, memory: _Memory) -> None:
        super().__init__()
        self.memory, self.tracer = memory, memory.tracer
        self.expanding: set[Any] = set()
        is_compiling = "torch._dynamo" in sys.modules
        self.step = torch.compiler.disable(self._step) if is_compiling else self._step

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Torch would import its compiler to hide this class from it, which takes longer than a
        whole lift. ``step`` is hidden if the compiler is in use."""
        return False

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        return self.step(func, args, kwargs or {})

    def _step(self, func: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if torch.Tag.nondeterministic_seeded in func.tags:
            raise random_operation(str(func.overloadpacket))
        if func.namespace == "prims":
            with self:
                return func.impl_aten(*args, **kwargs)
        name = func.overloadpacket.__name__
        if name not in RULES:
            with self:  # inside a decomposition, composite operations arrive whole
                composed = func.decompose(*args, **kwargs)
            if composed is not NotImplemented:
                return composed
        if (func.is_view and func._overloadname != "dtype") or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        if name == "_local_scalar_dense":
            return self._item(args[0], func(*args))
        outs = {argument.name for argument in func._schema.arguments if argument.is_out}
        inputs = {key: item for key, item in kwargs.items() if key not in outs}
        # Terms come first: an operation in place overwrites the constants that it reads.
        terms = self._terms(func, name.removesuffix("_"), args, inputs)
        constant = not any(map(self.memory.varies, _tensors((args, inputs))))
        result = func(*args, **kwargs)
        tensors = _tensors(result)
        for tensor in _overwritten(func, args, kwargs):
            if not any(tensor is returned for returned in tensors):  # as by _foreach_mul_
                if not constant:
                    raise unknown_operation(str(func.overloadpacket))
                self.memory.write(tensor, None)
        if constant and all(map(_is_exact, tensors)):
            terms = None  # torch knows best how integers wrap around and are cut off
        if isinstance(terms, LiftError):
            if not tensors or torch.Tag.dynamic_output_shape in func.tags:
                raise terms
            terms = [self.tracer.unknown(terms, tensor.shape) for tensor in tensors]
        parts = terms if isinstance(terms, tuple | list) else [terms] * len(tensors)
        for tensor, part in zip(tensors, parts, strict=True):
            self.memory.write(tensor, part)
        return result

    def _item(self, tensor: torch.Tensor, plain: Any) -> Any:
        if self.memory.varies(tensor):
            term = self.memory.read(tensor).item()
            if tensor.dtype == torch.bool:
                self.tracer.decide(term, plain)
            else:
                self.tracer.pin(term, ".item(), float() or an argument that must be a number")
        return plain

    def _terms(self, func: Any, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """The terms of the results, None if they are plain constants, or why there are none."""
        if name in SHAPE_ONLY:
            return None
        tensors = _tensors((args, kwargs))
        varying = [tensor for tensor in tensors if self.memory.varies(tensor)]
        if not varying and self._is_left_to_torch(name, tensors, tree_leaves((args, kwargs))):
            return None
        on_bits = name in BITWISE and not all(
            isinstance(x, bool) or getattr(x, "dtype", None) == torch.bool for x in args
        )
        if name in RULES and not on_bits:
            try:
                return self._by_rule(func, name, args, kwargs)
            except _NotModelled as error:
                return unknown_operation(f"{func.overloadpacket} with {error}") if varying else None
        if name in LINEAR and "reduce" not in kwargs:
            return self._linear(func, args, kwargs)
        pure = getattr(getattr(torch.ops.aten, name, None), func._overloadname, func)
        decomposes = pure in decomposition_table and pure not in self.expanding and not on_bits
        if varying and decomposes:
            self.expanding.add(pure)  # a primitive decomposes into itself
            with self:
                pieces = decomposition_table[pure](*args, **kwargs)
            self.expanding.remove(pure)
            return [self.memory.read(piece) for piece in _tensors(pieces)]
        if any(tensor.is_floating_point() for tensor in varying):
            return unknown_operation(str(func.overloadpacket))
        for tensor in varying:
            self._freeze(tensor)
        return None

    def _is_left_to_torch(self, name: str, tensors: list[torch.Tensor], leaves: list[Any]) -> bool:
        """For a step on constants, which may hold the label or number the classes."""
        if (groups := self.tracer.groups) is None:
            return False
        constants = [_numbers(tensor) for tensor in tensors]
        listed = [x for c in constants if c.size < _SHORT for x in c.ravel().tolist()]
        self.tracer.mention(*(x for x in [*leaves, *listed] if type(x) is int))
        return groups.is_left_to_the_framework(constants, name in _PICKING)

    def _by_rule(self, func: Any, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        dtype = kwargs.get("dtype")
        if any(isinstance(arg, torch.dtype) for arg in args) and name == "view_copy":
            raise _NotModelled("another dtype")
        if kwargs.get("rounding_mode") is not None:
            raise _NotModelled(f"rounding_mode={kwargs['rounding_mode']!r}")
        options = {key: item for key, item in kwargs.items() if key not in STORAGE_OPTIONS}
        args, options = tree_map_only(torch.Tensor, self.memory.read, (args, options))
        if dtype is not None and name in ("sum", "prod"):  # each element is cast before it counts
            args = [each(self.memory.cast(dtype), args[0]), *args[1:]]
        try:
            _signature(RULES[name]).bind(self.tracer, *args, **options)
        except TypeError:
            raise _NotModelled(", ".join(options) or "these arguments") from None
        return RULES[name](self.tracer, *args, **options)

    def _freeze(self, tensor: torch.Tensor) -> None:
        """Use a mask or an index as it is in this run, which is a branch."""
        for term in runs.tally(self.memory.read(tensor)):
            if tensor.dtype == torch.bool:
                self.tracer.decide(term)
            else:
                self.tracer.pin(term, "an index")

    def _linear(self, func: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        inputs = []
        for tensor in _tensors((args, kwargs)):
            if tensor.is_floating_point():
                inputs.append(self.memory.read(tensor))
            elif self.memory.varies(tensor):
                self._freeze(tensor)
        if not inputs:
            return None
        if not (kwargs.get("dtype") or torch.float64).is_floating_point:  # as cumsum may be given
            return unknown_operation(f"{func.overloadpacket} with dtype={kwargs['dtype']}")
        outs = [argument.name for argument in func._schema.arguments if argument.is_out]

        def kernel(basis: list[Floats]) -> Any:
            vectors = iter(basis)

            def swap(tensor: torch.Tensor) -> torch.Tensor:
                floating = tensor.is_floating_point()
                return torch.tensor(next(vectors)) if floating else tensor.clone()

            probes, options = tree_map_only(torch.Tensor, swap, (args, kwargs))
            options = {key: item for key, item in options.items() if key != "dtype"}
            options |= {name: torch.empty(0, dtype=torch.float64) for name in outs}
            with torch._C.DisableTorchFunction():
                return func(*probes, **options).numpy()

        return linear(kernel, inputs, self.tracer)


class _Watcher(TorchFunctionMode):  # type: ignore[misc]
    """Sees the exits from torch that no dispatched operation reveals."""

    def __init__(self, memory: _Memory, returns_numpy: bool) -> None:
        self.memory, self.returns_numpy = memory, returns_numpy

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        if name == "numpy" and self.returns_numpy:  # as a boosting objective has to
            return args[0]
        if name in _EXITS and self.memory.varies(args[0]):
            raise escape("a conversion to NumPy" if name == "__array__" else f".{name}()")
        for leaf in tree_leaves((args, kwargs)):
            if isinstance(leaf, Logged):
                leaf.refuse()
        if name in ("item", "__format__", "__repr__") and args[0].numel() == 1:
            with _disable_current_modes():
                term = self.memory.read(args[0]).item()
                if not (is_stepwise(term) and self.memory.tracer.is_known(term)):
                    plain = func(*args, **(kwargs or {}))
                    return Logged(plain) if name == "item" else plain
        return func(*args, **(kwargs or {}))


@contextmanager
def _training() -> Iterator[None]:
    """With gradients, and on one core: waking a pool costs far more than these small tensors."""
    if threading.active_count() > 1:  # the number of cores is a setting that other threads share
        with torch.enable_grad():
            yield
        return
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(cores)


class TorchFrontend:
    title = "PyTorch"
    default_dtype = "float32"
    compiles = False

    def __init__(self, code: Code) -> None:
        self.code = code
        self.result_shapes: dict[tuple[Shape, Shape], Shape] = {}

    def _inputs(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
        output = torch.tensor(batch.outputs, requires_grad=True)
        scalars = {k: torch.tensor(v, dtype=output.dtype) for k, v in batch.parameters.items()}
        return output, torch.tensor(batch.targets), scalars

    def _differentiate(
        self, output: torch.Tensor, target: torch.Tensor, scalars: Mapping[str, torch.Tensor]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        # A model's output is not a leaf, so the code may change it in place.
        result = self.code.evaluate_batch(
            output.clone(), target, scalars, lambda items: torch.tensor(items, dtype=output.dtype)
        )
        if type(result) in (int, float) and result == 0:  # a loop that added nothing to its 0
            result = output.new_zeros(())
        if not isinstance(result, torch.Tensor):
            raise wrong_result(result, "a tensor")
        self.result_shapes[tuple(output.shape), tuple(target.shape)] = tuple(result.shape)
        total = result.sum()
        if not total.requires_grad or self.code.select is not None:
            return total, torch.zeros_like(output)
        # The public functions would turn the watcher off, which has to see a custom backward.
        (gradient,) = torch.autograd.Variable._execution_engine.run_backward(
            (total,),
            (torch.ones_like(total),),
            keep_graph=False,
            create_graph=False,
            inputs=(output,),
            allow_unreachable=True,
            accumulate_grad=False,
        )
        return total, torch.zeros_like(output) if gradient is None else gradient

    def run(self, batch: Batch) -> tuple[float, Floats]:
        with _training():
            total, gradient = self._differentiate(*self._inputs(batch))
        return float(total.detach()), gradient.double().numpy()

    def trace(self, batch: Batch, symbols: Terms, tracer: Tracer) -> tuple[Terms, Terms]:
        memory = _Memory(tracer)
        output, target, scalars = self._inputs(batch)
        memory.write(output, symbols)
        for name, scalar in scalars.items():
            memory.write(scalar, var(name))
        with (
            _training(),
            watching(),
            _Watcher(memory, self.code.select is not None),
            _Interpreter(memory),
        ):
            total, gradient = self._differentiate(output, target, scalars)
        return memory.read(total), memory.read(gradient)
