"""The step verifier: one MLP trunk, with a step score, a first-flaw hazard and a chain risk."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_LEAST_SPREAD = 0.2


class Outputs(NamedTuple):
    steps: Tensor
    hazards: Tensor
    risk: Tensor


class Standardise(nn.Module):
    """Counts on a log scale, centred, and bounded so that an odd chain cannot swamp the rest."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, rows: Tensor) -> None:
        logged = rows.clamp(min=0).log1p()
        self.mean.copy_(logged.mean(0))
        self.spread.copy_(logged.std(0, correction=0).clamp(min=_LEAST_SPREAD))

    def forward(self, rows: Tensor) -> Tensor:
        return ((rows.clamp(min=0).log1p() - self.mean) / self.spread).clamp(-5, 5)


class Member(nn.Module):
    """One MLP. Tensors are [chains, steps, width], and `mask` is 1 at real steps."""

    def __init__(self, embedding: int, features: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.drop = nn.Dropout(dropout)
        self.step = nn.Linear(embedding + features, hidden)
        self.question = nn.Linear(embedding, hidden, bias=False)
        self.neighbours = nn.Linear(3 * hidden, hidden)
        self.whole = nn.Linear(hidden, hidden, bias=False)
        self.hazard = nn.Linear(hidden, 1)
        self.score = nn.Linear(hidden + 3, 1)
        self.risk = nn.Sequential(
            nn.Linear(2 * hidden + 1, hidden), nn.ReLU(), nn.Linear(hidden, 1)
        )
        nn.init.constant_(self.hazard.bias, -3.0)

    def forward(self, question: Tensor, rows: Tensor, mask: Tensor) -> Outputs:
        count = mask.sum(1, keepdim=True)
        own = self.drop(F.relu(self.step(rows) + self.question(self.drop(question)))) * mask
        around = torch.cat([_shifted(own, 1), own, _shifted(own, -1)], -1)
        whole = self.whole(own.sum(1, keepdim=True) / count)
        trunk = (own + F.relu(self.neighbours(around) + whole)) * mask

        hazards = self.hazard(trunk)
        cumulative = (F.softplus(hazards) * mask).cumsum(1)
        any_flaw = (cumulative[:, -1] + 1e-3).log()
        risk = self.risk(torch.cat([trunk.sum(1) / count[:, 0], trunk.amax(1), any_flaw], -1))
        # A step that follows a flaw is often built on it.
        flaw_so_far = (1 - (-cumulative).exp()).detach()
        verdict = [hazards.detach(), 4 * flaw_so_far, risk.detach()[:, None].expand_as(hazards)]
        steps = self.score(torch.cat([trunk, *verdict], -1))
        return Outputs(steps[..., 0], hazards[..., 0], risk[:, 0])


class StepNetwork(nn.Module):
    """A few members that differ in their starting weights. Serving averages them."""

    def __init__(
        self, embedding: int, features: int, hidden: int, members: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.standardise = Standardise(features)
        # Three more features: how near a step is to the question, and to each neighbour.
        self.members = nn.ModuleList(
            Member(embedding, features + 3, hidden, dropout) for _ in range(members)
        )

    def each_member(
        self, question: Tensor, embeddings: Tensor, features: Tensor, mask: Tensor
    ) -> list[Outputs]:
        question = 2 * F.normalize(question, dim=-1)[:, None]
        steps = 2 * F.normalize(embeddings, dim=-1) * mask
        others = (question, _shifted(steps, 1), _shifted(steps, -1))
        nearness = [(steps * other).sum(-1, keepdim=True) - 2 for other in others]
        rows = torch.cat([2 * steps, self.standardise(features), *nearness], -1)
        return [member(question, rows, mask) for member in self.members]

    def forward(self, question: Tensor, embeddings: Tensor, features: Tensor) -> Outputs:
        """One chain, as it is exported."""
        mask = torch.ones_like(embeddings[None, :, :1])
        steps, hazards, risk = averaged(
            self.each_member(question, embeddings[None], features[None], mask)
        )
        return Outputs(steps[0], hazards[0], risk)


def averaged(outputs: list[Outputs]) -> Outputs:
    return Outputs(*(torch.stack(each).mean(0) for each in zip(*outputs, strict=True)))


def _shifted(rows: Tensor, by: int) -> Tensor:
    """Each step's previous (1) or next (-1) row, with zeros past the ends."""
    padded = F.pad(rows, (0, 0, 1, 1))
    return padded[:, :-2] if by == 1 else padded[:, 2:]
