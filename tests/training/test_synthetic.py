from random import Random

import pytest

from trustalarm import verify
from trustalarm_training.example import Example
from trustalarm_training.siblings import RightValues
from trustalarm_training.synthetic.corruptions import corrupted_pair, repaired
from trustalarm_training.synthetic.grounded import altered_pair
from trustalarm_training.synthetic.restyle import restyled
from trustalarm_training.synthetic.sums import carry_through, find_sums

QUESTION = (
    "A farm has 6 pens of 14 hens and sells 24 hens. The rest share 3 barns. How many a barn?"
)
STEPS = ["There are 6 pens * 14 hens = 84 hens.", "84 - 24 = 60 stay.", "60 / 3 = 20 a barn."]


def example(reasoning, **known):
    request = {"question": QUESTION, "reasoning": reasoning, **known.pop("request", {})}
    return Example(source="toy", id="0", request=request, stem=QUESTION, task="gsm8k", **known)


def test_a_changed_value_is_carried_to_the_end():
    assert carry_through(STEPS, {14: 16}) == [
        "There are 6 pens * 16 hens = 96 hens.",
        "96 - 24 = 72 stay.",
        "72 / 3 = 24 a barn.",
    ]
    assert carry_through(STEPS, {24: 25}) is None


@pytest.mark.parametrize("seed", range(30))
def test_a_corruption_is_labelled_where_the_twins_part(seed):
    pair = corrupted_pair(example(STEPS), Random(seed))
    if pair:
        sound, flawed = pair
        steps, place = flawed.request["reasoning"], flawed.first_flaw
        assert (sound.request["reasoning"], sound.target, flawed.target) == (STEPS, False, True)
        assert steps[:place] == STEPS[:place] and steps[place] != STEPS[place]
        assert all(found.holds for step in steps[place + 1 :] for found in find_sums(step))


def test_most_tries_give_a_corruption():
    assert sum(bool(corrupted_pair(example(STEPS), Random(seed))) for seed in range(30)) > 20


def test_an_altered_fact_is_no_longer_in_the_evidence():
    given = example(
        ["We read the sign.", "It opened in 1923."], request={"context": "Opened 1923."}
    )
    _, flawed = altered_pair(given, ["Ada"], Random(0))
    assert flawed.first_flaw == 1 and "1923" not in flawed.request["reasoning"][1]


def test_restyling_keeps_the_label_on_the_flawed_text():
    given = example(STEPS, flawed=True, step_scores=(1.0, 0.0, None))
    styles = [restyled(given, Random(seed)) for seed in range(60)]
    assert len({len(style.step_scores) for style in styles}) > 3
    for style in styles:
        assert len(style.step_scores) == len(style.read().steps)
        assert STEPS[1] in style.request["reasoning"][style.first_flaw]


def test_a_wrong_chain_is_blamed_where_it_leaves_the_right_ones():
    right = RightValues([example(" ".join(STEPS), correct=True)] * 3)
    wrong = example([STEPS[0], "84 + 24 = 108 stay.", "108 / 3 = 36."], correct=False)
    assert right.located(wrong).step_scores == (1, 0, None)


def test_a_repaired_slip_is_sound_and_the_checks_agree():
    for seed in range(12):
        (chain,) = repaired(example(STEPS), Random(seed))
        findings = verify(**chain.request).findings
        assert chain.target is False and 0.5 in chain.step_scores
        assert any(f.recovered for f in findings) and not any(f.stands for f in findings)
