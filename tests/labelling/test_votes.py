import numpy as np
import pytest

from support.needs import need_module
from trustalarm.judge.grading import Judgement
from trustalarm.traces import StepScore
from trustalarm_training.labelling.votes import combine, fleiss_kappa, is_flawed


def judgement(*scores, error="calculation", **marks):
    steps = tuple(StepScore(score, error if score < 1 else None) for score in scores)
    return Judgement(steps=steps, notes=("",) * len(steps), **marks)


@pytest.mark.parametrize(
    ("votes", "score"),
    [((1, 1, 0), 1), ((0, 0, 1), 0), ((1, 0.5, 0), 0.5), ((1, 0), 0.5), ((1, 0.5), 0.5), ((0,), 0)],
)
def test_the_majority_wins_and_a_split_gives_the_median(votes, score):
    assert combine([judgement(vote) for vote in votes]).steps[0].score == score


def test_the_error_type_comes_from_the_judges_who_gave_the_score():
    votes = [judgement(0.5, error="inherited"), judgement(0), judgement(1)]
    assert combine(votes).steps == ((0.5, "inherited"),)


def test_marks_need_most_of_the_judges_who_gave_any():
    first = judgement(1, 1, behaviors={"planning": (0,), "goal_tracking": (1,)}, failure_modes=())
    second = judgement(1, 1, behaviors={"planning": (1,)}, failure_modes=("shortcut",))
    agreed = combine([first, second, judgement(1, 1)])
    assert (agreed.behaviors, agreed.failure_modes) == ({"planning": (0, 1)}, ())
    assert combine([judgement(1)]).behaviors is None


def test_judges_who_each_blame_another_step_still_find_the_chain_flawed():
    votes = [judgement(0, 1, 1), judgement(1, 0, 1), judgement(1, 1, 0)]
    assert combine(votes).first_flaw is None
    assert is_flawed(votes)
    assert not is_flawed([judgement(0), judgement(1), judgement(0.5)])


@pytest.mark.parametrize("raters", [2, 3, 7])
def test_kappa_agrees_with_statsmodels(raters):
    library = need_module("statsmodels.stats.inter_rater")
    random = np.random.default_rng(raters)
    truth = random.choice([0, 0.5, 1], (500, 1), p=[0.2, 0.1, 0.7])
    noise = random.choice([0, 0.5, 1], (500, raters))
    ratings = np.where(random.random((500, raters)) < 0.25, noise, truth)
    expected = library.fleiss_kappa(library.aggregate_raters(ratings)[0])
    assert fleiss_kappa(ratings.tolist()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("ratings", [[], [[1], [0]], [[1, 1], [1, 1]]])
def test_kappa_is_undefined_without_raters_or_variety(ratings):
    assert fleiss_kappa(ratings) is None
