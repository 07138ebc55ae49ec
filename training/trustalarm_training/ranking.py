"""Ranking sound chains under flawed ones on one question, which cancels its difficulty."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from trustalarm_training.example import Example
from trustalarm_training.splits import question_key


class Rivals:
    """For each real chain, the mean risk of the chains on its question with the other label.

    Batches are made by length and so part a question's chains. Their risks are remembered
    from the epoch before.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        questions = np.unique([question_key(e.stem) for e in examples], return_inverse=True)[1]
        self._flawed = torch.tensor([int(bool(example.target)) for example in examples])
        self._side = 2 * torch.from_numpy(questions) + self._flawed
        self._real = torch.tensor([float(not example.injected) for example in examples])
        self._risks = torch.zeros(len(examples))
        self._rival_risks = torch.zeros(len(examples))
        self._ranked = torch.zeros(len(examples))

    def losses(self, risks: Tensor, chains: Sequence[int]) -> Tensor:
        """The loss of each of these chains: 0 in the first epoch, or if it has no rival."""
        index = torch.tensor(chains)
        self._risks[index] = risks.detach()
        lead = (risks - self._rival_risks[index]) * (2 * self._flawed[index] - 1)
        return F.softplus(-lead) * self._ranked[index]

    def end_epoch(self) -> None:
        counts, sums = (
            torch.bincount(self._side, weights, 2 * len(weights))[self._side ^ 1]
            for weights in (self._real, self._real * self._risks)
        )
        self._rival_risks = sums / counts.clamp(min=1)
        self._ranked = self._real * (counts > 0)
