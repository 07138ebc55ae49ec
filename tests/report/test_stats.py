import statistics

import numpy as np
import pytest

from support.needs import need_module

meta_analysis = need_module("statsmodels.stats.meta_analysis")
scipy_stats = need_module("scipy.stats")
stats = need_module("trustalarm_training.report.stats")


def outcomes(hits, size):
    return [True] * hits + [False] * (size - hits)


def ends(estimate):
    return estimate["value"], estimate["low"], estimate["high"]


@pytest.mark.parametrize("seed", range(10))
def test_cohens_d_agrees_with_scipy_and_statsmodels(seed):
    random = np.random.default_rng(seed)
    a, b = (random.beta(5, shape, random.integers(40, 200)) for shape in (1, 2))
    d = stats.cohens_d(list(a), list(b))
    from_t = scipy_stats.ttest_ind(a, b).statistic * (1 / len(a) + 1 / len(b)) ** 0.5
    g, variance = meta_analysis.effectsize_smd(
        a.mean(), a.std(ddof=1), len(a), b.mean(), b.std(ddof=1), len(b)
    )
    hedges_correction = 1 - 3 / (4 * (len(a) + len(b)) - 9)
    assert d["value"] == pytest.approx(from_t, abs=1e-6)
    assert d["value"] == pytest.approx(g / hedges_correction, abs=1e-6)
    assert d["high"] - d["value"] == pytest.approx(1.96 * variance**0.5, rel=0.01)


def test_a_worked_example_of_d():
    # The means are 4 and 3, and both standard deviations are 2.
    assert stats.cohens_d([2, 4, 6], [1, 3, 5])["value"] == 0.5


def test_combined_effects_agree_with_statsmodels():
    parts = [stats.cohens_d([2, 4, 6] * n, [1, 3, 5 + n] * n) for n in (2, 5, 9)]
    variances = [((p["high"] - p["value"]) / 1.959964) ** 2 for p in parts]
    fixed = meta_analysis.combine_effects(
        np.array([p["value"] for p in parts]), np.array(variances)
    )
    assert ends(stats.combined(parts))[:2] == pytest.approx(
        (fixed.mean_effect_fe, fixed.conf_int(use_t=False)[0][0]), abs=1e-5
    )


def test_lift_agrees_with_a_worked_example_and_with_scipy():
    lift = stats.difference(outcomes(56, 70), outcomes(48, 80))
    # Newcombe's interval joins the nearer halves of the two shares' Wilson intervals.
    a, b = (scipy_stats.binomtest(*c).proportion_ci(method="wilson") for c in ((56, 70), (48, 80)))
    low, high = 0.2 - np.hypot(0.8 - a.low, b.high - 0.6), 0.2 + np.hypot(a.high - 0.8, 0.6 - b.low)
    assert ends(lift) == pytest.approx((0.2, low, high), abs=1e-6)
    assert ends(stats.share(outcomes(56, 70))) == pytest.approx((0.8, *a), abs=1e-6)
    assert (lift["n"], lift["small"]) == ([70, 80], False)


def test_lift_within_groups_sees_through_simpsons_paradox():
    easy, hard = (outcomes(81, 90), outcomes(9, 10)), (outcomes(1, 10), outcomes(9, 90))
    assert stats.difference(easy[0] + hard[0], easy[1] + hard[1])["value"] == 0.64
    assert stats.stratified_difference([easy, hard, ([], [True])])["value"] == 0


def test_amplification_agrees_with_scipy():
    expected = scipy_stats.contingency.relative_risk(60, 100, 40, 200)
    value, *interval = ends(stats.ratio(outcomes(60, 100), outcomes(40, 200)))
    assert value == pytest.approx(expected.relative_risk)
    assert interval == pytest.approx(list(expected.confidence_interval()), rel=0.02)


def test_correlation_agrees_with_the_standard_library_and_fishers_formula():
    x, y = [1, 2, 3, 4, 5], [2, 1, 4, 3, 5]
    r = stats.correlation([*zip(x, y, strict=True), (None, 9)])
    assert r["value"] == pytest.approx(statistics.correlation(x, y)) == 0.8
    assert r["low"] == pytest.approx(np.tanh(np.arctanh(0.8) - 1.959964 / 2**0.5), abs=1e-6)
    assert (r["n"], r["small"]) == ([5], True)


@pytest.mark.filterwarnings("error")
def test_what_is_undefined_is_null_and_not_zero():
    undefined = [
        stats.share([None]),
        stats.mean([]),
        stats.difference([True], []),
        stats.ratio([True], [False]),
        stats.cohens_d([0.1] * 3, [0.3] * 3),
        stats.cohens_d([1], [0, 1]),
        stats.combined([]),
        stats.correlation([(1, 1), (1, 2), (1, 3)]),
        stats.stratified_difference([([True], [])]),
    ]
    assert {ends(estimate) for estimate in undefined} == {(None, None, None)}
