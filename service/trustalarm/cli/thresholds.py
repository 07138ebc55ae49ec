"""A threshold from the risks of sound chains and a budget of false alarms."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from trustalarm.policy import Assessment, Policy

_Z_95 = 1.96


class Fit(NamedTuple):
    chains: int
    forced: int
    """How many are flagged at any threshold: by a certain finding, a loop or another rule."""
    threshold: float | None
    """None if there are too few chains, or if the forced ones alone spend the budget."""
    flagged: int


def fewest_chains(budget: float) -> int:
    return math.ceil(1 / Fraction(str(budget))) - 1


def fit_threshold(sound: Sequence[Assessment], policy: Policy, budget: float) -> Fit:
    """The lowest threshold at which a new sound chain is flagged with a chance of `budget` at most.

    A new chain from the same traffic is as likely to take any rank among the n known ones, so it
    passes the k-th highest risk with a chance of k / (n + 1). Forced alarms rank highest.
    """
    ceiling = replace(policy, threshold=1.0).threshold_on(lambda _: 1.0)
    risks = sorted(
        (math.inf if policy.decide(chain, ceiling).cause else chain.risk for chain in sound),
        reverse=True,
    )
    forced = risks.count(math.inf)
    rank = math.floor(Fraction(str(budget)) * (len(risks) + 1))
    if rank <= forced:
        return Fit(len(risks), forced, None, forced)
    threshold = risks[rank - 1]
    return Fit(len(risks), forced, threshold, sum(risk > threshold for risk in risks))


def likely_rates(budget: float, chains: int) -> tuple[float, float]:
    """Wilson's 95% interval for a rate that was set to `budget` on so many chains."""
    spread = _Z_95**2 / chains
    middle = (budget + spread / 2) / (1 + spread)
    half = math.sqrt(spread * budget * (1 - budget) + spread**2 / 4) / (1 + spread)
    return middle - half, middle + half
