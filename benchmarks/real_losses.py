"""The 73 losses of ``real_code.py``: where each comes from, and what a user says about it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    """``code`` is an expression in the names of ``module``, and ``options`` go to ``analyze``.

    ``arrays`` says how the code takes a batch, for the check against autograd: a key of
    ``real_code.TARGETS``, or None where one shared output does not stand for training.
    A ``fair`` refusal is of a loss that is not about one example's label.
    """

    module: str
    code: str
    arrays: str | None
    options: dict = field(default_factory=dict)
    fair: bool = False


def probability(classes=None, **options):
    return {"output": "probability", "classes": classes, **options}


def logit(classes=None, **options):
    return {"output": "logit", "classes": classes, **options}


def real(*where, **options):
    return {"regression": True, "where": where, **options}


def pairs(*names, **options):
    return {"pairs": list(zip(names[::2], names[1::2], strict=True)), **options}


NN, KERAS, OPTAX, OWN = "torch.nn", "keras.losses", "optax.losses", "benchmarks.own_losses"
SMP, MONAI = "segmentation_models_pytorch.losses", "monai.losses"
SIGNS, LOGARITHMS = {"labels": (1, -1)}, {"output": "log-probability", "classes": 10}
FEATURES = {"output_arg": "image_features", "target_arg": "text_features"}

CASES = [
    Case(NN, "BCELoss()", "vector", probability()),
    Case(NN, "BCEWithLogitsLoss()", "vector", logit()),
    Case(NN, "BCEWithLogitsLoss(pos_weight=torch.tensor([3.0]))", "vector", logit()),
    Case(NN, "SoftMarginLoss()", "vector", logit(**SIGNS)),
    Case(NN, "MultiLabelSoftMarginLoss()", "column", logit(5, multilabel=True)),
    Case(NN, "CrossEntropyLoss()", "indices", logit(10)),
    Case(NN, "CrossEntropyLoss()", "indices", logit(100)),
    Case(NN, "CrossEntropyLoss(label_smoothing=0.1)", "indices", logit(10)),
    Case(NN, "CrossEntropyLoss(label_smoothing=0.1)", "indices", logit(1000)),
    Case(NN, "CrossEntropyLoss(weight=torch.tensor([1.0, 2.0, 3.0]))", "indices", logit(3)),
    Case(NN, "MultiMarginLoss()", "indices", logit(10)),
    Case(NN, "NLLLoss()", "indices", LOGARITHMS),
    Case(NN, "KLDivLoss(reduction='batchmean')", "one-hot", LOGARITHMS),
    Case(NN, "MarginRankingLoss(margin=1.0)", "ranking", pairs("input1", "input2", **SIGNS)),
    Case(NN, "MSELoss()", "vector", real()),
    Case(NN, "L1Loss()", "vector", real()),
    Case(NN, "HuberLoss()", "vector", real()),
    Case(NN, "SmoothL1Loss()", "vector", real()),
    Case(NN, "PoissonNLLLoss()", "vector", real("y>=0")),
    Case(NN, "GaussianNLLLoss()", "gaussian", real("var>0", outputs=("input", "var"))),
    Case(NN, "TripletMarginLoss()", None, logit(), fair=True),
    Case(NN, "CTCLoss()", None, LOGARITHMS, fair=True),
    Case("torchvision.ops.focal_loss", "sigmoid_focal_loss", "vector", logit()),
    Case("kornia.losses", "FocalLoss(alpha=0.25, reduction='mean')", "indices", logit(10)),
    Case("kornia.losses", "BinaryFocalLossWithLogits(alpha=0.25)", "column", logit()),
    Case("timm.loss", "LabelSmoothingCrossEntropy()", "indices", logit(10)),
    Case("timm.loss", "SoftTargetCrossEntropy()", "one-hot", logit(10)),
    Case("timm.loss", "BinaryCrossEntropy()", "indices", logit(10, target_dtype="integer")),
    Case("timm.loss", "AsymmetricLossMultiLabel()", "column", logit()),
    Case("timm.loss", "AsymmetricLossSingleLabel()", "indices", logit(10)),
    Case(SMP, "FocalLoss('binary')", "column", logit()),
    Case(SMP, "SoftBCEWithLogitsLoss(smooth_factor=0.1)", "column", logit()),
    Case(SMP, "SoftCrossEntropyLoss(smooth_factor=0.1)", "indices", logit(10)),
    Case(SMP, "DiceLoss('binary')", None, logit()),
    Case(SMP, "JaccardLoss('binary')", None, logit()),
    Case(SMP, "TverskyLoss('binary', alpha=0.3, beta=0.7)", None, logit()),
    Case(SMP, "LovaszLoss('binary')", None, logit(), fair=True),
    Case(MONAI, "FocalLoss()", "column", logit()),
    Case(MONAI, "DiceLoss(sigmoid=True)", None, logit()),
    Case(MONAI, "DiceCELoss(sigmoid=True)", None, logit()),
    Case(MONAI, "DiceFocalLoss(sigmoid=True)", None, logit()),
    Case("coral_pytorch.losses", "corn_loss", None, logit(3, arguments={"num_classes": 4})),
    Case("pytorch_forecasting.metrics", "QuantileLoss([0.9]).loss", "quantiles", real()),
    Case("pytorch_forecasting.metrics", "TweedieLoss().loss", "quantiles", real("y>=0")),
    Case(
        "open_clip.loss",
        "ClipLoss()",
        None,
        logit(arguments={"logit_scale": 10}, **FEATURES),
        fair=True,
    ),
    Case(
        "open_clip.loss",
        "SigLipLoss()",
        None,
        logit(arguments={"logit_scale": 10, "logit_bias": -10}, **FEATURES),
        fair=True,
    ),
    Case(OWN, "generalised_cross_entropy", "indices", logit(10)),
    Case(OWN, "symmetric_cross_entropy", "indices", logit(10)),
    Case(OWN, "normalised_plus_reverse", "indices", logit(10)),
    Case(OWN, "z_loss", None, logit(10)),
    Case(OWN, "dpo", None, pairs("chosen", "rejected", "ref_chosen", "ref_rejected")),
    Case(OWN, "reward", "pair", pairs("chosen", "rejected")),
    Case(OWN, "distillation", None, logit(10, shapes=["B,10"])),
    Case(KERAS, "BinaryCrossentropy()", "column", probability()),
    Case(KERAS, "BinaryCrossentropy(from_logits=True)", "column", logit()),
    Case(KERAS, "BinaryFocalCrossentropy()", "column", probability()),
    Case(KERAS, "CategoricalCrossentropy()", "one-hot", probability(10)),
    Case(KERAS, "SparseCategoricalCrossentropy()", "indices", probability(10)),
    Case(KERAS, "CategoricalFocalCrossentropy()", "one-hot", probability(10)),
    Case(KERAS, "Hinge()", "column", logit(**SIGNS)),
    Case(KERAS, "SquaredHinge()", "column", logit(**SIGNS)),
    Case(KERAS, "Huber()", "column", real()),
    Case(OPTAX, "sigmoid_binary_cross_entropy", "vector", logit()),
    Case(OPTAX, "sigmoid_focal_loss", "vector", logit()),
    Case(OPTAX, "softmax_cross_entropy", "one-hot", logit(10)),
    Case(OPTAX, "softmax_cross_entropy_with_integer_labels", "indices", logit(10)),
    Case(OPTAX, "poly_loss_cross_entropy", "one-hot", logit(10)),
    Case(OPTAX, "hinge_loss", "vector", logit(**SIGNS)),
    Case(OPTAX, "log_cosh", "vector", real()),
    Case("sklearn.metrics", "log_loss", "vector", probability()),
    Case("sklearn.metrics", "brier_score_loss", "vector", probability()),
    Case("sklearn.metrics", "partial(mean_pinball_loss, alpha=0.9)", "vector", real()),
    Case(
        "sklearn.metrics",
        "partial(mean_tweedie_deviance, power=1.5)",
        "vector",
        real("y>=0", "z>0"),
    ),
]
