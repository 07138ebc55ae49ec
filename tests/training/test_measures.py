from dataclasses import replace

import numpy as np
import pytest

from support.needs import need_module

metrics = need_module("sklearn.metrics")

from trustalarm_training.evaluation import measures  # noqa: E402
from trustalarm_training.evaluation.scoring import always_flag, length_only  # noqa: E402


@pytest.fixture
def outcomes():
    rng = np.random.default_rng(0)
    count = 4000
    length = rng.integers(1, 1000, count)
    risk = (length / 1000).round(2)
    flawed = rng.random(count) < risk
    return measures.Outcomes(
        flawed=flawed,
        first_flaw=np.where(flawed, 1, measures.NO_FLAW),
        right_answer=np.ones(count, bool),
        judged_ris=np.full(count, np.nan),
        length=length,
        subset=np.full(count, "one"),
        question=np.arange(count),
        risk=risk,
        flagged=risk > 0.6,
        certain=np.zeros(count, bool),
        weakest_step=np.ones(count, int),
        ris=1 - risk,
    )


def test_auroc_and_macro_f1_agree_with_scikit_learn(outcomes):
    truth = outcomes.flawed
    assert measures.auroc(outcomes) == pytest.approx(metrics.roc_auc_score(truth, outcomes.risk))
    expected = metrics.f1_score(truth, outcomes.flagged, average="macro")
    assert measures.macro_f1(outcomes) == pytest.approx(expected)


def test_length_earns_little_at_equal_length(outcomes):
    assert measures.auroc(length_only(outcomes)) > 0.8
    assert measures.auroc_at_equal_length(length_only(outcomes)) < 0.7


def test_calibration_error_is_the_gap_between_risk_and_rate(outcomes):
    assert measures.calibration_error(outcomes) < 0.02
    halved = replace(outcomes, risk=outcomes.risk / 2)
    assert measures.calibration_error(halved) == pytest.approx(0.25, abs=0.02)


def test_first_flaw_f1_is_a_harmonic_mean(outcomes):
    four = replace(
        outcomes.where(np.arange(4)),
        flawed=np.array([True, True, False, False]),
        first_flaw=np.array([1, 2, -1, -1]),
        flagged=np.array([True, True, False, False]),
    )
    assert measures.first_flaw_f1(four) == pytest.approx(2 * 0.5 * 1 / 1.5)
    assert measures.first_flaw_f1(always_flag(four)) == 0


def test_the_best_cut_forgives_a_ris_on_another_scale(outcomes):
    judged = np.linspace(0, 1, len(outcomes))
    halved = replace(outcomes, judged_ris=judged, ris=judged / 2)
    assert measures.ris_macro_f1(halved) < 0.5
    assert measures.best_ris_macro_f1(halved) == pytest.approx(1, abs=0.01)
