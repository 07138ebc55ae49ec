"""From several judgements of a chain to one, and how well the judges agree."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from statistics import median_high, median_low

from trustalarm.judge.grading import Judgement
from trustalarm.traces import BEHAVIORS, ERROR_TYPES, FAILURE_MODES, StepScore


def combine(judgements: Sequence[Judgement]) -> Judgement:
    """The median score of each step, and the behaviours and failure modes that most judges mark."""
    steps = tuple(_vote(votes) for votes in zip(*(j.steps for j in judgements), strict=True))
    combined = Judgement(steps=steps, notes=("",) * len(steps))
    if marked := [j.behaviors for j in judgements if j.behaviors is not None]:
        behaviors = {
            name: tuple(sorted({step for shown in marked for step in shown.get(name, ())}))
            for name in BEHAVIORS
            if _most([name in shown for shown in marked])
        }
        combined = replace(combined, behaviors=behaviors)
    if listed := [j.failure_modes for j in judgements if j.failure_modes is not None]:
        modes = tuple(mode for mode in FAILURE_MODES if _most([mode in each for each in listed]))
        combined = replace(combined, failure_modes=modes)
    return combined


def is_flawed(judgements: Sequence[Judgement]) -> bool:
    """Sound only if most judges find it so.

    This is a vote of its own: judges who all see a flaw, each at another step, leave no step at 0.
    """
    return not _most([judgement.first_flaw is None for judgement in judgements])


def _most(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)


def _vote(votes: Sequence[StepScore]) -> StepScore:
    scores = [vote.score for vote in votes]
    # The median is the majority's score wherever there is one. An even split is "partly flawed".
    score = median_low(scores) if median_low(scores) == median_high(scores) else 0.5
    if score == 1:
        return StepScore(score)
    errors = [v.error for v in votes if v.score == score] or [v.error for v in votes]
    return StepScore(score, max(ERROR_TYPES, key=errors.count))


def fleiss_kappa(ratings: Iterable[Sequence[Hashable]]) -> float | None:
    """Fleiss' κ of items that each have the same number of ratings.

    None where it is undefined: with no items, one rater, or only one category in use.
    """
    totals: Counter[Hashable] = Counter()
    agreeing_pairs = pairs = 0
    for item in ratings:
        counts = Counter(item)
        totals += counts
        agreeing_pairs += sum(count * (count - 1) for count in counts.values())
        pairs += len(item) * (len(item) - 1)
    if not pairs or len(totals) < 2:
        return None
    chance = sum((count / totals.total()) ** 2 for count in totals.values())
    return (agreeing_pairs / pairs - chance) / (1 - chance)
