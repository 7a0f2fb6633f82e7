"""Which argument of code is the model's output and which the label, as far as names tell."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from inspect import Parameter
from typing import NamedTuple

from symloss.kernel.errors import InputError
from symloss.losses.problem import PAIR, Ambiguous

# Whole words, so that "out" is not found in "outcome".
_PREDICTED = r"y?pred(s|ict(ed|ions?)?)?|y?hat|forecasts?|estimate[sd]?|est|yp|fitted"
_TRUE = r"y?true|truths?|groundtruth|gts?|targets?|targs?|tgts?|trg|actuals?|gold|observed|obs|yt"
_SCORE = r"logits?|scores?|raw|margins?|out(puts?)?"
_OUTPUT = r"(log)?prob(s|as?|abilit(y|ies))?|logps?|inputs?|inp|conf(idences?)?"
_LABEL = r"labels?|lbls?|outcomes?|(one|multi)?hot|observations?"
_ITEM = (
    r"chosen|rejected|pos(itives?)?|neg(atives?)?|win(ner|ning)?|los(er?|ing)|(dis)?preferred"
    r"|better|worse|anchor|real|fake|left|right"
)
_LOSER = r"rejected|neg(atives?)?|los(er?|ing)|dispreferred|worse"
# How strongly a name says "label". A letter may be either: y is the output beside t.
_SURE, _LIKELY = 3, 1
_LETTERS = {"t": 2, "ts": 2, "y": _LIKELY, "ys": _LIKELY} | dict.fromkeys("pqzx", -_LIKELY)


class Roles(NamedTuple):
    """The names of the two arguments. One without a name goes by its position, from "1"."""

    output: str
    target: str

    @property
    def flags(self) -> str:
        return f"--output-arg {self.output} --target-arg {self.target}"

    def swapped(self) -> Roles:
        return Roles(self.target, self.output)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _has(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in _words(name))


def leaning(name: str) -> int:
    """Positive if the name suggests the label, and negative if it suggests an output.

    >>> [leaning(name) > 0 for name in ("outcome", "yTrue", "pred_labels", "target_logits")]
    [True, True, False, False]
    """
    if _has(name, _PREDICTED) or _has(name, "logits?|teacher|student"):
        return -_SURE
    if _has(name, _TRUE):
        return _SURE
    label, output = _has(name, _LABEL), _has(name, _SCORE) or _has(name, _OUTPUT)
    if label != output:
        return _SURE if label else -_SURE
    if _has(name, "masks?|counts?|amounts?"):
        return _LIKELY
    if _has(name, "mean|mu|rate"):
        return -_LIKELY
    return _LETTERS.get(name.lower(), 0)


def is_mask(name: str) -> bool:
    return _has(name, "masks?|valid|keep|pad(ding)?|ignored?")


def is_weight(name: str) -> bool:
    """Whether the name suggests a mask, or a weight for each example.

    >>> [is_weight(name) for name in ("sample_weight", "attention_mask", "w", "width")]
    [True, True, True, False]
    """
    return is_mask(name) or _has(name, "weights?|wts?|w|sw|importance")


def is_of_examples(name: str) -> bool:
    return _has(name, "(sample|example|instance|pixel|token)s?")


def is_by_label(name: str) -> bool:
    """Whether the name of a weight or a mask suggests that the label decides its value.

    >>> [is_by_label(name) for name in ("class_weights", "pos_mask", "label_mask", "weight")]
    [True, True, False, False]
    """
    sides = "pos(itives?)?|neg(atives?)?|fg|bg|foreground|background"
    # A mask of labels marks those that are there.
    return _has(name, sides) or (_has(name, "class(es)?|cls|labels?|balance") and not is_mask(name))


def is_loser(name: str) -> bool:
    return _has(name, _LOSER)


def is_preference(name: str) -> bool:
    """Whether the name suggests the label that says which of two items won."""
    return leaning(name) > 0 or _has(name, "pref(erence)?s?|choices?|signs?") or name == "S_ij"


def is_teacher(name: str) -> bool:
    return _has(name, "teach(er)?|tea")


def is_scores(name: str) -> bool:
    """Whether the name suggests another model's outputs."""
    return leaning(name) == -_SURE or is_teacher(name) or _has(name, "soft")


def is_probability(name: str) -> bool:
    return _has(name, "prob(s|as?|abilit(y|ies))?|propensit(y|ies)|soft") and not _has(
        name, "log|logits?"
    )


def argument_names(parameters: Mapping[str, Parameter]) -> list[str]:
    """The names by which the output and the label may be passed."""
    variable = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    names = [name for name, parameter in parameters.items() if parameter.kind not in variable]
    kinds = [parameter.kind for parameter in parameters.values()]
    if not kinds or Parameter.VAR_POSITIONAL in kinds[:2]:
        named = kinds.index(Parameter.VAR_POSITIONAL) if kinds else 0
        return [*names[:named], *["1", "2"][named:], *names[named:]]
    return names


def required(parameters: Mapping[str, Parameter]) -> list[str]:
    """The arguments that have no default, or else the first two."""
    names = argument_names(parameters)
    needed = [n for n in names if n not in parameters or parameters[n].default is Parameter.empty]
    return needed if len(needed) >= 2 else names[:2]


def likeliest(
    parameters: Mapping[str, Parameter],
    output: str | None = None,
    target: str | None = None,
    besides: Collection[str] = (),
) -> Roles:
    """The roles that the user gave, and for the others the best guess from the names.

    The arguments in ``besides``, and those that are named as further inputs, come last.
    """
    known = argument_names(parameters)
    for flag, name in (("--output-arg", output), ("--target-arg", target)):
        if name is not None and name not in known:
            raise InputError(f"{flag} {name} is not among the code's arguments: {', '.join(known)}")
    if output is not None and output == target:
        raise InputError(f"{output} cannot be both the output and the label")
    # Code with fewer than two arguments is called all the same, and Python says what is wrong.
    free = [name for name in required(parameters) if name not in (output, target)]
    # A mask is the label of a segmentation loss, if nothing else is.
    further = [n for n in free if n in besides or is_teacher(n) or is_weight(n)]
    for name in sorted(further, key=lambda name: (name not in besides, is_mask(name))):
        if len(free) > (output, target).count(None):
            free.remove(name)
    if output is None:
        output = min(free, key=leaning, default="1")
    if target is None:
        target = max((name for name in free if name != output), key=leaning, default="2")
    return Roles(output, target)


def are_evident(roles: Roles) -> bool:
    """Whether the names alone say that these are the roles."""
    output, target = map(leaning, roles)
    return output < target and (output <= 0 or target > _LIKELY) and (target >= 0)


def refuse_misleading_names(title: str, parameters: Mapping[str, Parameter], roles: Roles) -> None:
    """Stop if the names say that neither argument is a label, or that a third one is."""
    needed = required(parameters)
    if pairs := _pairs_among(needed):
        doubt = f"{title} takes {', '.join(needed)}, and seems to compare two items."
        pair = (PAIR[0], " ".join(f"--pair {a} {b}" for a, b in pairs))
        if len(needed) > 2:
            fix = "use --output-arg and --target-arg, and fix the others with --arg"
            raise Ambiguous(doubt, [pair, ("If one is an output and one its label,", fix)])
        raise Ambiguous(doubt, [pair, *_either_order(roles)])
    if leaning(roles.target) == -_SURE:
        doubt = f"neither {' nor '.join(roles)} of {title} is named as a label."
        raise which_roles(doubt, roles)
    if leaning(roles.target) > 0:
        return
    for name, parameter in parameters.items():
        is_label = all(re.fullmatch(f"{_TRUE}|{_LABEL}|y", word) for word in _words(name))
        if is_label and parameter.default is None:
            doubt = f"the label of {title} may be {roles.target} or {name}."
            choices = [roles, Roles(roles.output, name)]
            raise Ambiguous(doubt, [(f"If it is {r.target}, add", r.flags) for r in choices])


def _pairs_among(names: Sequence[str]) -> list[tuple[str, str]]:
    """The arguments that are named as rivals, as (chosen, rejected) and (x1, x2, y) are.

    >>> _pairs_among(["ref_lose", "ref_win", "lose", "win"])
    [('win', 'lose'), ('ref_win', 'ref_lose')]
    """
    rivals = [name for name in names if _has(name, _ITEM) and leaning(name) <= 0]
    if len(rivals) < 2 and len(names) > 2:
        numbered = [name for name in names if re.fullmatch(r"\w*[A-Za-z_][12]|\w+_[ijabwl]", name)]
        stems = [name[:-1] for name in numbered]
        rivals = [name for name in numbered if stems.count(name[:-1]) > 1]
    pairs = [
        (b, a) if is_loser(a) else (a, b) for a, b in zip(rivals[::2], rivals[1::2], strict=False)
    ]
    return sorted(pairs, key=lambda pair: _has(pair[0], "ref(erence)?"))


def _either_order(roles: Roles) -> list[tuple[str, str]]:
    return [(f"If {r.target} is the label, add", r.flags) for r in (roles, roles.swapped())]


def which_roles(doubt: str, roles: Roles) -> Ambiguous:
    pair = (PAIR[0], f"--pair {roles.output} {roles.target}")
    teacher = (f"If {roles.target} is a teacher's scores, add", f"--per-example {roles.target}")
    return Ambiguous(doubt, [*_either_order(roles), pair, teacher])
