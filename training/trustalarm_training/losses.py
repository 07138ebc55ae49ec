"""What the three outputs learn from step scores, first-flaw labels and bare outcomes."""

import torch
from torch import Tensor
from torch.nn import functional as F

from trustalarm_training.batches import Batch
from trustalarm_training.network import Outputs


def focal_loss(logits: Tensor, targets: Tensor, gamma: float = 2.0, alpha: float = 0.5) -> Tensor:
    """For each item. `alpha` weighs the positive class, and targets may lie between 0 and 1."""
    miss = (logits.sigmoid() - targets).abs()
    balance = alpha * targets + (1 - alpha) * (1 - targets)
    entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return balance * miss**gamma * entropy


def chain_losses(outputs: Outputs, batch: Batch) -> Tensor:
    """The loss of each chain."""
    # Focal loss shrinks logits, so it would not mix with the prior's.
    risk = focal_loss(outputs.risk + batch.prior, batch.flawed, gamma=0) * 2

    known = ~batch.scores.isnan()
    of_steps = focal_loss(outputs.steps, batch.scores.nan_to_num(1.0)) * known
    steps = 4 * of_steps.sum(1) / known.sum(1).clamp(min=1)

    hazards = outputs.hazards + batch.prior[:, None]
    log_no_flaw = -(F.softplus(hazards) * batch.mask).sum(1)
    log_any_flaw = (-log_no_flaw.clamp(max=-1e-4).expm1()).log()
    outcome = -torch.where(batch.flawed > 0, log_any_flaw, log_no_flaw)

    # Where the first flaw is, given that there is one. Steps after it are no evidence.
    log_first = outputs.hazards - F.softplus(outputs.hazards).cumsum(1)
    log_first = log_first.masked_fill(~batch.mask, -1e4).log_softmax(1)
    place = -log_first.gather(1, batch.first_flaw.clamp(min=0)[:, None])[:, 0]
    whole = (risk + 0.4 * outcome) * batch.teaches_risk
    return whole + steps + 0.5 * place * (batch.first_flaw >= 0)
