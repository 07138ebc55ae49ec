"""The measures, each a function of a table of outcomes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from math import nan

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

NO_FLAW = -1
UNKNOWN_PLACE = -2
_FEWEST_IN_A_SUBSET = 40


@dataclass(frozen=True, slots=True)
class Outcomes:
    """One entry for each chain: its labels, then what a scorer made of it."""

    flawed: NDArray[np.bool_]
    first_flaw: NDArray[np.int_]
    right_answer: NDArray[np.bool_]
    judged_ris: NDArray[np.float64]
    length: NDArray[np.int_]
    subset: NDArray[np.str_]
    question: NDArray[np.int_]
    risk: NDArray[np.float64]
    flagged: NDArray[np.bool_]
    certain: NDArray[np.bool_]
    weakest_step: NDArray[np.int_]
    ris: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.flawed)

    def where(self, rows: NDArray[np.bool_] | NDArray[np.int_]) -> "Outcomes":
        return Outcomes(*(getattr(self, field.name)[rows] for field in fields(self)))

    def subsets(self) -> Iterator["Outcomes"]:
        """Each task on its own, unless there are too few chains for that."""
        names = np.unique(self.subset)
        if len(self) < _FEWEST_IN_A_SUBSET * len(names):
            yield self
        else:
            yield from (self.where(self.subset == name) for name in names)

    def at(self, threshold: float) -> "Outcomes":
        return replace(self, flagged=self.certain | (self.risk > threshold))

    @property
    def has_both(self) -> bool:
        return bool(self.flawed.any() and not self.flawed.all())


Measure = Callable[[Outcomes], float]


def _mean(values: NDArray[np.bool_] | list[float]) -> float:
    known = np.array(values, float)
    known = known[~np.isnan(known)]
    return float(known.mean()) if len(known) else nan


def auroc(outcomes: Outcomes) -> float:
    """By ranks: scikit-learn's input checks would take most of a bootstrap's time."""
    if not outcomes.has_both:
        return nan
    ranks = rankdata(outcomes.risk)[outcomes.flawed]
    return float((ranks.mean() - (len(ranks) + 1) / 2) / (len(outcomes) - len(ranks)))


def auroc_at_equal_length(outcomes: Outcomes) -> float:
    """The mean AUROC inside each length quartile of each subset."""
    aurocs = []
    for subset in outcomes.subsets():
        quartile = np.searchsorted(np.quantile(subset.length, [0.25, 0.5, 0.75]), subset.length)
        aurocs += [auroc(subset.where(quartile == number)) for number in range(4)]
    return _mean(aurocs)


def auroc_among_right_answers(outcomes: Outcomes) -> float:
    return auroc(outcomes.where(outcomes.right_answer))


def _macro_f1(truth: NDArray[np.bool_], guess: NDArray[np.bool_]) -> float:
    if truth.all() or not truth.any():
        return nan
    classes = ((truth, guess), (~truth, ~guess))
    return _mean([2 * (t & g).sum() / (t.sum() + g.sum()) for t, g in classes])


def macro_f1(outcomes: Outcomes) -> float:
    return _macro_f1(outcomes.flawed, outcomes.flagged)


def recall(outcomes: Outcomes) -> float:
    return _mean(outcomes.flagged[outcomes.flawed])


def false_alarms(outcomes: Outcomes) -> float:
    return _mean(outcomes.flagged[~outcomes.flawed])


def recall_at_5_percent(outcomes: Outcomes) -> float:
    if not outcomes.has_both:
        return nan
    alarms, recalls, _ = roc_curve(outcomes.flawed, outcomes.risk, drop_intermediate=False)
    return float(recalls[alarms <= 0.05].max())


def calibration_error(outcomes: Outcomes) -> float:
    """Expected calibration error over ten bins of equal width."""
    if not outcomes.has_both:
        return nan
    bins = np.minimum((outcomes.risk * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, outcomes.risk - outcomes.flawed)).sum() / len(outcomes))


def first_flaw_f1(outcomes: Outcomes) -> float:
    """ProcessBench's F1, averaged over subsets.

    It is the harmonic mean of naming the exact first flaw and of passing sound chains.
    """
    return _mean([_subset_f1(subset) for subset in outcomes.subsets()])


def _subset_f1(subset: Outcomes) -> float:
    named = subset.flagged & (subset.weakest_step == subset.first_flaw)
    found, passed = _mean(named[subset.first_flaw >= 0]), 1 - false_alarms(subset)
    return 2 * found * passed / (found + passed) if found + passed else 0.0


def _best_threshold(outcomes: Outcomes) -> float:
    subsets = list(outcomes.subsets())
    candidates = np.quantile(outcomes.risk, np.linspace(0.02, 0.98, 49))
    return float(max(candidates, key=lambda t: _mean([_subset_f1(s.at(t)) for s in subsets])))


def best_first_flaw_f1(outcomes: Outcomes) -> float:
    """With one threshold for all subsets, the best in hindsight."""
    if not (outcomes.first_flaw >= 0).any():
        return nan
    return first_flaw_f1(outcomes.at(_best_threshold(outcomes)))


def published_first_flaw_f1(outcomes: Outcomes) -> float:
    """With the threshold tuned on the GSM8K subset, as ProcessBench scores reward models."""
    tuning = outcomes.where(outcomes.subset == "gsm8k")
    if len(tuning) in (0, len(outcomes)) or not (outcomes.first_flaw >= 0).any():
        return nan
    return first_flaw_f1(outcomes.at(_best_threshold(tuning)))


def ris_macro_f1(outcomes: Outcomes, cut: float = 0.8) -> float:
    """Against the paper's label, a judged RIS under 0.8."""
    judged = outcomes.where(~np.isnan(outcomes.judged_ris))
    return _macro_f1(judged.judged_ris < 0.8, judged.ris < cut)


def best_ris_macro_f1(outcomes: Outcomes) -> float:
    """At the best cut in hindsight, which is fair to a model whose scores are on another scale."""
    if np.isnan(ris_macro_f1(outcomes)):
        return nan
    cuts = np.quantile(outcomes.ris, np.linspace(0.05, 0.95, 19))
    return max(ris_macro_f1(outcomes, cut) for cut in (0.8, *cuts))


def ris_correlation(outcomes: Outcomes) -> float:
    judged = outcomes.where(~np.isnan(outcomes.judged_ris))
    if len(judged) < 3 or not (np.ptp(judged.ris) and np.ptp(judged.judged_ris)):
        return nan
    return float(np.corrcoef(judged.ris, judged.judged_ris)[0, 1])


MEASURES: dict[str, Measure] = {
    "AUROC": auroc,
    "AUROC at equal length": auroc_at_equal_length,
    "AUROC among right answers": auroc_among_right_answers,
    "macro F1": macro_f1,
    "flawed chains flagged": recall,
    "sound chains flagged": false_alarms,
    "recall at 5% false alarms": recall_at_5_percent,
    "calibration error": calibration_error,
    "first-flaw F1": first_flaw_f1,
    "first-flaw F1, best threshold": best_first_flaw_f1,
    "first-flaw F1, tuned on GSM8K": published_first_flaw_f1,
    "macro F1 against RIS under 0.8": ris_macro_f1,
    "macro F1 against RIS, best cut": best_ris_macro_f1,
    "correlation with judged RIS": ris_correlation,
}
