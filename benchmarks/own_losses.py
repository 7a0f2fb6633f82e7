"""Seven losses that no library ships, written as people write them in PyTorch."""

import torch
import torch.nn.functional as F


def generalised_cross_entropy(logits, target, power=0.7):
    own = logits.softmax(1).gather(1, target[:, None])
    return ((1 - own**power) / power).mean()


def _reverse_cross_entropy(logits, target):
    shares = logits.softmax(1).clamp(1e-7, 1.0)
    hot = F.one_hot(target, logits.shape[1]).float().clamp(1e-4, 1.0)
    return -(shares * hot.log()).sum(1).mean()


def symmetric_cross_entropy(logits, target):
    return 0.1 * F.cross_entropy(logits, target) + _reverse_cross_entropy(logits, target)


def normalised_plus_reverse(logits, target):
    logs = logits.log_softmax(1)
    normalised = logs.gather(1, target[:, None])[:, 0] / logs.sum(1)
    return normalised.mean() + _reverse_cross_entropy(logits, target)


def z_loss(logits, target):
    return F.cross_entropy(logits, target) + 1e-4 * torch.logsumexp(logits, -1).square().mean()


def dpo(chosen, rejected, ref_chosen, ref_rejected, beta=0.1):
    return -F.logsigmoid(beta * ((chosen - ref_chosen) - (rejected - ref_rejected))).mean()


def reward(chosen, rejected):
    return -F.logsigmoid(chosen - rejected).mean()


def distillation(logits, target, teacher_logits, temperature=2.0, share=0.5):
    student = (logits / temperature).log_softmax(1)
    teacher = (teacher_logits / temperature).softmax(1)
    soft = F.kl_div(student, teacher, reduction="batchmean") * temperature**2
    return share * soft + (1 - share) * F.cross_entropy(logits, target)
