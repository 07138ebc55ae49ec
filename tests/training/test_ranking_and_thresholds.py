from random import Random

import numpy as np
import pytest
from scipy.special import expit

from support.needs import need_module
from trustalarm.model.graphs import Logits
from trustalarm_training.example import Example

torch = need_module("torch")

from trustalarm_training.calibration import Scored, calibrate  # noqa: E402
from trustalarm_training.ranking import Rivals  # noqa: E402


def example(stem="", **known):
    return Example(source="s", id="", request={}, stem=stem, **known)


def test_a_chain_is_ranked_against_real_ones_of_the_other_label_on_its_question():
    rivals = Rivals(
        [
            example("a", flawed=True),
            example("a", flawed=False),
            example("a", flawed=False),
            example("a", flawed=False, injected=True),
            example("b", flawed=True),
        ]
    )
    risks, chains = torch.tensor([1.0, 0.0, 4.0, 9.0, -9.0]), range(5)
    assert not rivals.losses(risks, chains).any()
    rivals.end_epoch()
    leads = np.array([1 - 2, 1 - 0, 1 - 4])
    assert rivals.losses(risks, chains).tolist() == pytest.approx([*np.logaddexp(0, -leads), 0, 0])


def chains_of(task, count, centre, standing=(), **known):
    logits = np.random.default_rng(0).normal(centre, 1, count)
    return [Scored(example(task=task, **known), Logits(None, None, x), standing) for x in logits]


def share_flagged(calibration, chains):
    threshold = np.interp(0.05, calibration.false_alarms, calibration.thresholds)
    logits = np.array([chain.logits.risk for chain in chains])
    risks = expit(calibration.risk.weights[0] * logits + calibration.risk.bias)
    return (risks > threshold).mean()


@pytest.mark.parametrize(("count", "least"), [(40, 0), (200, 0.025), (5000, 0.045)])
def test_a_smaller_sample_keeps_further_under_the_budget(count, least):
    sound = chains_of("", count, 0, flawed=False)
    calibration = calibrate(sound + chains_of("", 200, 2, flawed=True), Random(0))
    assert least <= share_flagged(calibration, sound) < least + 0.01 and least < 0.05


def test_a_large_easy_task_does_not_make_the_threshold_cry_wolf_on_a_hard_one():
    hard = chains_of("hard", 200, 0, flawed=False)
    rest = chains_of("easy", 3000, -3, flawed=False) + chains_of("hard", 300, 2, flawed=True)
    assert share_flagged(calibrate(hard + rest, Random(0)), hard) == pytest.approx(0.03, abs=0.006)


@pytest.mark.parametrize(("label", "share"), [({"correct": True}, 0.03), ({"flawed": False}, 0)])
def test_a_certain_finding_uses_up_the_budget_only_in_a_chain_labelled_sound(label, share):
    sound = chains_of("", 200, 0, flawed=False)
    rest = chains_of("", 20, 0, ("arithmetic",), **label) + chains_of("", 200, 2, flawed=True)
    flagged = share_flagged(calibrate(sound + rest, Random(0)), sound)
    assert flagged == pytest.approx(share, abs=0.01)
