"""Whatever can stand for a loss: a formula, a name, code, or the result of a lift."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from symloss.kernel.errors import InputError
from symloss.lift.code import Code, is_reference
from symloss.losses.loss import Loss, LossLike, as_loss
from symloss.losses.sharing import share

if TYPE_CHECKING:
    from symloss.lift.lifted import Lifted

Operand: TypeAlias = "LossLike | Lifted | Callable[..., Any]"


def is_code(operand: object) -> TypeGuard[Callable[..., Any] | str]:
    if isinstance(operand, str):
        return is_reference(operand)
    sympy = sys.modules.get("sympy")
    return callable(operand) and not (sympy and isinstance(operand, sympy.Basic))


def _refuse_code_options(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if value:
            flag = {"arguments": "arg"}.get(name, name.replace("_", "-"))
            raise InputError(f"--{flag} is for a loss that is given as code, such as file.py:name")


def resolve(
    operand: Any,
    where: Sequence[str],
    *,
    classes: int | str | None = None,
    independent: bool = False,
    **options: Any,
) -> Loss:
    """The loss to analyse. ``options`` are those of ``from_code``."""
    if is_code(operand):
        from symloss.lift.lifting import from_code

        if isinstance(classes, str):
            raise InputError("code is read for one number of classes, such as --classes 3")
        settings = {k: v for k, v in options.items() if v}
        operand, where, options = from_code(operand, where, classes=classes, **settings), (), {}
    _refuse_code_options(options)
    lifted = sys.modules.get("symloss.lift.lifted")
    loss = operand.loss if lifted and isinstance(operand, lifted.Lifted) else operand
    if classes is None and not independent:
        return as_loss(loss, where)
    build = loss.given if isinstance(loss, Loss) else partial(Loss, loss)
    return build(where, classes=classes, independent=independent)


def as_pair(
    first: Any, second: Any, where: Sequence[str], outputs: Sequence[str], **options: Any
) -> list[Loss]:
    """Two losses, each with the conditions and the arguments that concern it."""
    codes = sum(map(is_code, (first, second)))
    several: dict[str, Any] = {key: options.pop(key, None) for key in ("classes", "independent")}
    if not codes:
        _refuse_code_options({"output": outputs, **options})
    if len(outputs) > max(codes, 1):
        raise InputError("give --output once, or once for each loss that is code")
    remaining, arguments = list(outputs) * 2, options.pop("arguments", None) or {}
    losses: list[Loss] = []
    used: set[str] = set()
    passed: set[str] = set()
    for operand in (first, second):
        if not is_code(operand):
            losses.append(resolve(operand, (), **several))
            continue
        from symloss.lift.lifting import as_callable
        from symloss.lift.options import own_conditions

        function = as_callable(operand)
        taken = {k: v for k, v in arguments.items() if codes == 1 or Code(function).accepts(k)}
        own = own_conditions(function, taken, where)
        output = remaining.pop(0) if remaining else None
        losses.append(resolve(function, own, output=output, arguments=taken, **several, **options))
        used.update(own)
        passed.update(taken)
    for name in arguments.keys() - passed:
        raise InputError(f"neither loss has an argument named {name}")
    return share(losses, where, used)
