"""A user's function with its extra arguments, and how to call it."""

from __future__ import annotations

import copy
import importlib
import importlib.util
import inspect
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import Parameter
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from symloss.kernel.caching import cached_property
from symloss.kernel.errors import InputError
from symloss.lift.calling.roles import Roles, argument_names, likeliest
from symloss.lift.calling.threads import printing_to
from symloss.lift.errors import TENSORFLOW, LiftError, describe

if TYPE_CHECKING:
    from symloss.lift.calling.feeds import Feed
    from symloss.lift.vectors.groups import Groups

Entry = str | int  # of a mapping or a tuple

_LIBRARIES = {"torch": "torch", "jax": "jax", "jaxlib": "jax", "numpy": "", "scipy": ""}


def is_reference(text: str) -> bool:
    """Whether the text names code, as ``file.py:name`` or ``package.module:name``."""
    source, name = _split(text)
    return source.endswith(".py") or (_is_dotted(source) and _is_dotted(name))


def _split(reference: str) -> tuple[str, str]:
    """The file or module, and the name in it. pytest's ``::`` is as good as a colon."""
    source, _, name = reference.strip().rpartition(":")
    if name.endswith(".py") and not source.rstrip(":").endswith(".py"):
        return reference.strip(), ""
    return source.removesuffix(":"), name


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def load(reference: str) -> Callable[..., Any]:
    """Import, and so run, the file or module of ``file.py:name``, and return the callable."""
    source, name = _split(reference)
    if source.endswith(".py") and not Path(source).is_file():
        raise InputError(f"there is no file {source}")
    try:
        with printing_to(sys.stderr):
            module = _run(Path(source)) if source.endswith(".py") else _import(source)
    except (Exception, SystemExit) as error:
        advice = f"\n{TENSORFLOW}" if _is_tensorflow(getattr(error, "name", None)) else ""
        raise InputError(f"importing {source} failed with {describe(error)}{advice}") from error
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            own = [
                key
                for key, item in vars(module).items()
                if callable(item) and getattr(item, "__module__", None) == module.__name__
            ]
            listing = f" It defines {', '.join(own[:12])}." if own else ""
            problem = f"has nothing named {name!r}" if name else f"needs a name: {source}:NAME"
            raise InputError(f"{source} {problem}.{listing}")
        found = getattr(found, part)
    if not callable(found):
        raise InputError(f"{reference} is a {type(found).__name__}, which cannot be called")
    return found  # type: ignore[no-any-return]


def _is_tensorflow(module: object) -> bool:
    return str(module).partition(".")[0] in ("tensorflow", "tf_keras", "tensorflow_addons")


def _import(name: str) -> ModuleType:
    if "" not in sys.path:
        sys.path.append("")  # as `python -m` would find it
    return importlib.import_module(name)


def _run(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"_symloss_input_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.insert(0, folder)  # as `python file.py` would find its neighbours
    spec.loader.exec_module(module)
    return module


def _signature(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}


def _entry(function: Any) -> Any:
    """What runs when the callable is called: a module's ``forward``, or the callable itself."""
    return getattr(function, "forward", function)


def name_of(function: Callable[..., Any]) -> str:
    if isinstance(function, partial):
        return name_of(function.func)
    scripted = getattr(function, "name", None)
    plain = getattr(function, "__name__", type(function).__name__)
    name = scripted if isinstance(scripted, str) and not inspect.isclass(function) else str(plain)
    return "the lambda" if name == "<lambda>" else name


def globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    """The namespace of the module that defines the callable."""
    if isinstance(function, partial):
        return globals_of(function.func)
    module = sys.modules.get(getattr(function, "__module__", ""))
    return getattr(function, "__globals__", None) or (vars(module) if module else {})


def frameworks_of(function: Callable[..., Any]) -> list[str]:
    """Which frameworks the callable refers to, nearest first. For NumPy alone there are none."""
    found: dict[str, None] = {}
    seen: dict[int, Any] = {}
    queue: list[Any] = [function]
    for item in queue:
        if id(item) in seen or len(seen) > 400:
            continue
        seen[id(item)] = item
        home = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", None)
        root = (item if isinstance(item, str) else str(home)).partition(".")[0]
        if root == "keras":  # its code names every back end, and runs on one
            root = sys.modules["keras"].backend.backend()
        if _is_tensorflow(root) and not isinstance(item, str):
            raise LiftError(f"{name_of(function)} runs on TensorFlow. {TENSORFLOW}")
        if root in _LIBRARIES:
            found[_LIBRARIES[root]] = None
        else:
            queue.extend(_references(item))
    if not found:  # it uses only methods and operators, so its file's imports say what it gets
        modules = (x.__name__ for x in globals_of(function).values() if isinstance(x, ModuleType))
        imported = {module.partition(".")[0] for module in modules}
        return [name for name in ("torch", "jax") if name in imported] + ["numpy", "torch"]
    return [name for name in found if name]


def _references(item: Any) -> Iterator[Any]:
    if isinstance(item, partial):
        yield from (item.func, *item.args, *item.keywords.values())
    elif inspect.ismethod(item):
        yield from (item.__func__, item.__self__)
    elif inspect.isfunction(item):
        names = list(_names(item.__code__))
        yield from (name for name in names if name.partition(".")[0] in _LIBRARIES)
        yield from _entry_values(item, names)
    elif inspect.isclass(item):
        yield from (*item.__bases__, *filter(inspect.isfunction, vars(item).values()))
    elif callable(item):
        yield from (type(item), *filter(callable, getattr(item, "__dict__", {}).values()))


def _entry_values(function: Any, names: list[str]) -> Iterator[Any]:
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    values += inspect.getclosurevars(function).nonlocals.values()
    for value in values:
        if not isinstance(value, str):
            yield value
        if isinstance(value, ModuleType):
            yield from (vars(value)[name] for name in names if callable(vars(value).get(name)))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@dataclass
class Seen:
    """What the last call showed: the instance that was built for it, the ``entries`` of its
    result, and the one that was ``taken`` as the loss."""

    bound: Code | None = None
    entries: tuple[Entry, ...] = ()
    taken: Entry | None = None


@dataclass(frozen=True)
class Code:
    """A function, a class to instantiate or an instance, with values for its other arguments.

    ``symbolic`` maps an argument to the name of the parameter that stands for it, and
    ``label_symbol`` names a parameter that, where a call has it, stands for every label.
    ``feeds`` make the arguments of code that takes more than an output and a target.
    """

    function: Callable[..., Any]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    symbolic: Mapping[str, str] = field(default_factory=dict)
    select: Callable[[Any, Any], Any] | None = None  # of the result and the output
    one_by_one: bool = False  # it takes one example, not a batch
    given: frozenset[str] = frozenset()  # the settings that were put into this instance
    seen: Seen = field(default_factory=Seen, compare=False)
    given_roles: Roles | None = None
    entry: Entry | None = None
    label_symbol: str | None = None
    feeds: tuple[Feed, ...] = ()
    groups: Groups | None = None  # it is run on many classes, which are seen as three

    @property
    def title(self) -> str:
        return name_of(self.function)

    @property
    def settings(self) -> set[str]:
        """The arguments that have a value, or a parameter that stands for them."""
        return {*self.fixed, *self.symbolic}

    @property
    def last_bound(self) -> Code:
        """The code as it was last called, with a class's instance in place of the class."""
        return self.seen.bound or self

    @cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return _signature(
            self.function if inspect.isclass(self.function) else _entry(self.function)
        )

    @property
    def _called(self) -> Any:
        entry = _entry(self.function)
        return entry.__call__ if inspect.isclass(entry) else entry

    @cached_property
    def call_parameters(self) -> Mapping[str, inspect.Parameter]:
        """The arguments of each call, as opposed to those of a class's constructor."""
        return {name: p for name, p in _signature(self._called).items() if name != "self"}

    @cached_property
    def roles(self) -> Roles:
        return self.given_roles or likeliest(self.call_parameters)

    @property
    def _further(self) -> list[str]:
        """The arguments of a call that are neither the output nor the label."""
        names = list(self.call_parameters)
        if set(self.roles) == {"1", "2"}:
            return names[2:]
        return [name for name in names if name not in self.roles]

    def accepts(self, name: str) -> bool:
        """Whether the name is a further argument, or a setting of a class or an instance."""
        if name in self._further:
            return True
        if inspect.isclass(self.function):
            built = getattr(self.function.__init__, "__code__", None)
            attributes = (*built.co_names, *built.co_consts) if built else ()
            return name in (*self._parameters, *attributes)
        return not inspect.isroutine(self.function) and hasattr(self.function, name)

    def held(self, name: str) -> Any:
        """A setting that is part of an instance or a partial. Raises ``KeyError`` for any other."""
        function = self.function
        if isinstance(function, partial):
            if name in function.keywords:
                return function.keywords[name]
        elif not inspect.isclass(function) and name not in self._further and self.accepts(name):
            return getattr(function, name)
        raise KeyError(name)

    def requires(self, name: str) -> bool:
        return (
            name in self._parameters and self._parameters[name].default is inspect.Parameter.empty
        )

    @property
    def accepts_any(self) -> bool:
        parameters = self._parameters.values()
        return not parameters or any(p.kind is p.VAR_KEYWORD for p in parameters)

    def _wants_array(self, name: str) -> bool:
        parameter = self._parameters.get(name)
        if parameter is None:
            return name in getattr(self.function, "_buffers", ())
        hint = str(parameter.annotation)
        return "Tensor" in hint and "float" not in hint

    def evaluate_batch(
        self, output: Any, target: Any, parameters: Mapping[str, Any], array: Callable[[Any], Any]
    ) -> Any:
        """Call the code. ``array`` makes one of the framework's arrays from a list."""
        # Every command imports this module, and only those that run code need NumPy.
        from symloss.lift.calling.feeds import Inputs

        given = dict(self.fixed)
        for name, value in self.fixed.items():
            if isinstance(value, list):
                given[name] = array(value)
            elif type(value) in (int, float) and self._wants_array(name):
                given[name] = array([value])
        for name, symbol in self.symbolic.items():
            scalar = parameters[symbol]
            given[name] = scalar.reshape(1) if self._wants_array(name) else scalar
        function: Any = self.function
        if inspect.isclass(self.function):
            spread = any(p.kind is p.VAR_KEYWORD for p in self._parameters.values())
            later = self._further
            own = {n for n in given if n in self._parameters or (spread and n not in later)}
            self.seen.bound = instance = replace(
                self,
                function=function(**{name: given[name] for name in own}),
                fixed={name: x for name, x in self.fixed.items() if name not in own},
                symbolic={name: x for name, x in self.symbolic.items() if name not in own},
            )
            return instance.evaluate_batch(output, target, parameters, array)
        settings = [
            name for name in given if name not in self._parameters and hasattr(function, name)
        ]
        if settings and not inspect.isroutine(function) and not isinstance(function, partial):
            function = copy.deepcopy(function)
            for name in settings:
                setattr(function, name, given.pop(name))
            self.seen.bound = replace(
                self, function=function, fixed=given, symbolic={}, given=frozenset(settings)
            )
        if self.label_symbol is not None and self.label_symbol in parameters:
            target = 0 * target + parameters[self.label_symbol]
        inputs = Inputs(output, target, {}, given, parameters, array)
        for feed in self.feeds:
            inputs = feed(inputs)
        arrays = dict(zip(self.roles, (inputs.output, inputs.target), strict=True))
        arrays.update(inputs.named)
        others = {name: value for name, value in given.items() if name not in inputs.named}

        def evaluate(*values: Any) -> Any:
            result = self._call(function, dict(zip(arrays, values, strict=True)), others)
            return self.loss_in(result) if self.select is None else self.select(result, values[0])

        with printing_to(io.StringIO()):  # it is called hundreds of times
            if self.one_by_one:
                return sum(map(evaluate, *arrays.values()))
            return evaluate(*arrays.values())

    def _call(self, function: Any, arrays: Mapping[str, Any], others: Mapping[str, Any]) -> Any:
        """Arrays go by position as far as they can, since a wrapper may not know their names."""
        parameters, by_name = self.call_parameters, dict(arrays)
        leading = []
        for name in ["1", "2"] if set(arrays) == {"1", "2"} else argument_names(parameters):
            is_keyword = name in parameters and parameters[name].kind is Parameter.KEYWORD_ONLY
            if name not in by_name or is_keyword:
                break
            leading.append(by_name.pop(name))
        if not by_name.keys() <= parameters.keys():
            return function(*arrays.values(), **others)  # so that Python says what it takes
        return function(*leading, **by_name, **others)

    def loss_in(self, result: Any) -> Any:
        """The loss, of code that returns ``(loss, metrics)`` or ``{"loss": loss, ...}``."""
        entries: dict[Entry, Any]
        if isinstance(result, Mapping):
            entries = dict(result)
        elif isinstance(result, tuple):
            entries = dict(zip(getattr(result, "_fields", range(len(result))), result, strict=True))
        elif self.entry is None:
            return result
        else:
            raise LiftError(f"{self.title} returns one thing, so it takes no --entry")
        if not entries:
            return result
        taken = self.entry
        if taken is None:
            taken = "loss" if "loss" in entries else next(iter(entries))
        self.seen.entries, self.seen.taken = tuple(entries), taken
        if taken in entries:
            return entries[taken]
        if (
            isinstance(result, tuple)
            and isinstance(taken, int)
            and -len(result) <= taken < len(result)
        ):
            return result[taken]
        listing = ", ".join(map(str, entries))
        raise LiftError(f"{self.title} returns no entry {taken}. Its entries are: {listing}.")
