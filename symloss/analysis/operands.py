"""Whatever can stand for a loss: a formula, a name, code, or the result of a lift."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from symloss.analysis.compare.tasks import implies_regression, lists_for, ranges_of
from symloss.analysis.tasks import rival_of, settled
from symloss.kernel.errors import InputError
from symloss.kernel.text.source import Source
from symloss.lift.calling.code import Code, is_reference, name_of
from symloss.lift.calling.roles import argument_names
from symloss.losses.catalog import look_up
from symloss.losses.loss import Loss, LossLike, as_loss, output_names
from symloss.losses.sharing import concerns, names_in, share

if TYPE_CHECKING:
    from symloss.lift.lifted import Lifted

Operand: TypeAlias = "LossLike | Lifted | Callable[..., Any]"

_CODE_OPTIONS = (
    "output",
    "arguments",
    "output_arg",
    "target_arg",
    "entry",
    "dtype",
    "target_dtype",
    "ignore_clamps",
    "pairs",
    "per_example",
    "shapes",
)
# Options that say what the task is. Code is read for it, and a formula is given it.
_TASK_OPTIONS = ("classes", "labels", "regression", "outputs", "multilabel")
# Options that apply to the formula, be it typed or read from code.
_LOSS_OPTIONS = ("independent", "sum_zero", "noise", "example")
_FORMULA_OPTIONS = ("form", "targets", "soft_targets")
_EXPORT_TO = {"PyTorch": "torch", "JAX": "jax"}
_FLAGS = {"arguments": "arg", "pairs": "pair", "shapes": "shape"}
_ROLE_OPTIONS = ("output_arg", "target_arg")


def is_code(operand: object) -> TypeGuard[Callable[..., Any] | str]:
    if isinstance(operand, str):
        return is_reference(operand)
    sympy = sys.modules.get("sympy")
    return callable(operand) and not (sympy and isinstance(operand, sympy.Basic))


def _refuse_code_options(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name not in _CODE_OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if _is_given(value):
            flag = _FLAGS.get(name, name.replace("_", "-"))
            raise InputError(f"--{flag} is for a loss that is given as code, such as file.py:name")


def resolve(operand: Any, where: Sequence[str], *, gate: bool = False, **options: Any) -> Loss:
    """The loss to analyse, once its problem is clear. A ``gate`` is to vouch for it as it stands.

    ``options`` are those of ``Loss`` and of ``from_code``.
    """
    if gate and is_code(operand):
        from symloss.lift.calling.options import overwritten
        from symloss.lift.lifting import as_callable

        operand = as_callable(operand)
        for condition in where:
            if held := overwritten(operand, condition):
                raise _would_overwrite(operand, condition, held)
    return settled(_read(operand, where, **options), gate=gate)


def _read(operand: Any, where: Sequence[str], **options: Any) -> Loss:
    options = {name: value for name, value in options.items() if _is_given(value)}
    if options.get("output") == "value":
        options["regression"] = True
    if "outputs" in options:
        options |= {"outputs": output_names(options["outputs"]), "regression": True}
    task, own, reading = (
        {name: options.pop(name) for name in names if name in options}
        for names in (_TASK_OPTIONS, _LOSS_OPTIONS, _FORMULA_OPTIONS)
    )
    if is_code(operand):
        from symloss.lift.lifting import from_code

        _refuse_formula_options(reading, task)
        code = from_code(operand, where, **task, **options)
        return _loss_of(code).given(labels=task.get("labels"), **own)
    if options.get("output") == "value":
        del options["output"]
    _refuse_code_options(options)
    lifted = sys.modules.get("symloss.lift.lifted")
    typed = _loss_of(operand) if lifted and isinstance(operand, lifted.Lifted) else operand
    settings = task | own | reading
    if not settings:
        return as_loss(typed, where)
    build = typed.given if isinstance(typed, Loss) else partial(Loss, typed)
    return build(where, **settings)


def _loss_of(code: Lifted) -> Loss:
    return code.loss.annotated(framework=_EXPORT_TO.get(code.framework, "numpy"))


def _refuse_formula_options(reading: Mapping[str, Any], task: Mapping[str, Any]) -> None:
    if reading.get("form") == "margin":
        raise InputError("--form margin is for formulas; for code, name the two scores: --pair A B")
    if reading:
        raise InputError("--form and --targets are for formulas; code gets its targets by --labels")
    if isinstance(task.get("classes"), str):
        raise InputError("code is read for one number of classes, such as --classes 3")


def _is_given(value: object) -> bool:
    return bool(value) or type(value) in (int, float)  # the entry 0 is one


def _held(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items())


def _would_overwrite(code: Any, condition: str, held: Mapping[str, Any]) -> InputError:
    return InputError(
        f"{name_of(code)} has {_held(held)}, which does not meet {condition}\n"
        "A check never changes what it checks. To check another setting, pass it with --arg."
    )


def as_pair(
    first: Any, second: Any, where: Sequence[str], kinds: Sequence[str], **options: Any
) -> list[Loss]:
    """Two losses, each with the conditions, the arguments and the labels that concern it.

    ``kinds`` holds the kind of output of each piece of code, or one for both.
    """
    codes = sum(map(is_code, (first, second)))
    labels, example = options.pop("labels", None), options.pop("example", None)
    common = (*_TASK_OPTIONS, *_LOSS_OPTIONS)
    several = {key: options.pop(key) for key in common if key in options}
    form = options.pop("form", None)
    if labels is None and not several.get("classes"):
        is_real = several.get("outputs") or "value" in kinds
        if is_real or implies_regression(first, second):
            several["regression"] = True
    if not codes:
        _refuse_code_options({"output": set(kinds) - {"value"}, **options})
    if len(kinds) > max(codes, 1):
        raise InputError("give --output once, or once for each loss that is code")
    remaining, arguments = list(kinds) * 2, options.pop("arguments", None) or {}
    losses: list[Loss] = []
    sides: list[_CodeSide] = []
    listed: list[str] = []
    for operand in (first, second):
        if not is_code(operand):
            own = lists_for(operand, where) if several.get("multilabel") else []
            losses.append(_read(operand, own, form=form if _is_in_u(operand) else None, **several))
            listed += own
            continue
        side = _CodeSide(operand, where, arguments, alone=codes == 1)
        settings = options if codes == 1 else _own_options(side.function, options)
        if several.get("regression"):
            variables = {"y", *(output_names(several.get("outputs")) or "z")}
            side.conditions += [text for text in where if names_in(text) <= variables]
            side.conditions += ranges_of(second if operand is first else first, variables)
        output = remaining.pop(0) if remaining else None
        losses.append(side.read(output=output, labels=labels, **several, **settings))
        sides.append(side)
    for name in arguments:
        if not any(name in side.arguments for side in sides):
            raise InputError(f"neither loss has an argument named {name}")
    for key in _ROLE_OPTIONS:
        if options.get(key) and not any(key in _own_options(s.function, options) for s in sides):
            raise InputError(f"neither loss has an argument named {options[key]}")
    used = {condition for side in sides for condition in side.conditions}
    for side in sides:
        for condition, held in side.unmet.items():
            if condition not in used and not any(concerns(condition, loss) for loss in losses):
                raise _would_overwrite(side.function, condition, held)
    losses = share(losses, [text for text in where if text not in listed], used)
    if labels is not None:
        losses = _with_labels(losses, labels)
    return [loss.given(example=example) for loss in losses] if example else losses


def _is_in_u(operand: Any) -> bool:
    """Whether it is a typed function of u, and so needs a form."""
    if not isinstance(operand, str) or look_up(operand):
        return False
    names = Source(operand).names
    return "u" in names and "y" not in names


class _CodeSide:
    """Code in a comparison, with the arguments and the conditions that are its own.

    ``unmet`` maps each condition that would overwrite one of its settings to those settings.
    """

    def __init__(
        self, code: Any, where: Sequence[str], arguments: Mapping[str, Any], *, alone: bool
    ) -> None:
        from symloss.lift.calling.options import overwritten, own_conditions
        from symloss.lift.lifting import as_callable

        self.function = as_callable(code)
        accepts = Code(self.function).accepts
        self.arguments = {name: x for name, x in arguments.items() if alone or accepts(name)}
        self.conditions: list[str] = []
        self.unmet: dict[str, Mapping[str, Any]] = {}
        for condition in own_conditions(self.function, self.arguments, where):
            held = overwritten(self.function, condition)
            if held and held.keys().isdisjoint(self.arguments):
                self.unmet[condition] = held
            else:
                self.conditions.append(condition)

    def read(self, **options: Any) -> Loss:
        loss = _read(self.function, self.conditions, arguments=self.arguments, **options)
        notes = [
            f"It keeps its own {_held(held)}: {condition} is for the other loss."
            for condition, held in self.unmet.items()
        ]
        return loss.given(notes=notes) if notes else loss


def _own_options(function: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Of two pieces of code, one that lacks the arguments that the user named is left to itself."""
    names = argument_names(Code(function).call_parameters)
    own = dict(options)
    for key in _ROLE_OPTIONS:
        if own.get(key) not in names:
            own.pop(key, None)
    return own


def _with_labels(losses: Sequence[Loss], labels: Sequence[Any]) -> list[Loss]:
    """Put the labels into each formula that is written for them.

    Beside code, or beside a formula that needs them, a formula for 1 and 0 stays as it is.
    """
    typed = [loss for loss in losses if not loss.is_lifted]
    needing = [loss for loss in typed if rival_of(loss) is not None]
    if not needing and len(typed) == 2:
        needing = typed
    result = []
    for loss in losses:
        if loss.is_lifted:
            result.append(loss if loss.labels else loss.given(labels=loss.problem.labels))
        elif loss.origin is not None or any(loss is other for other in needing):
            result.append(loss.given(labels=labels))
        else:
            result.append(loss)
    return result
