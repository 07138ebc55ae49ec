import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trustalarm import InputError, Limits
from trustalarm.chain import Step
from trustalarm.reading import read_chain
from trustalarm.request import parse_request
from trustalarm.traces import (
    StepScore,
    behaviors_on_steps,
    canonical_text,
    locate_steps,
    make_labels,
    scores_on_steps,
)

SOUND, WRONG = StepScore(1), StepScore(0, "calculation")


def steps_of(*texts):
    return [Step(text) for text in texts]


def quotes(fields, steps=None):
    request = parse_request(fields)
    spans = locate_steps(request, steps or read_chain(request, Limits()).steps)
    return [span and canonical_text(request)[slice(*span)] for span in spans]


def test_scores_and_behaviours_survive_merging_and_splitting():
    request = parse_request({"reasoning": "I count eggs. It is 6 * 14, which is 86. That is all."})
    old = steps_of("I count eggs.", "It is 6 * 14, which is 86.", "That is all.")
    labels = make_labels(request, old, [SOUND, WRONG, None], by=["j"], behaviors={"planning": [0]})
    merged = steps_of("I count eggs. It is 6 * 14, which is 86.", "That is all.")
    split = steps_of("I count", "eggs.", "It is 6 * 14,", "which is 86.", "That is all.")
    assert scores_on_steps(labels, request, merged) == [WRONG, None]
    assert scores_on_steps(labels, request, split) == [SOUND, SOUND, WRONG, WRONG, None]
    assert behaviors_on_steps(labels, request, split) == {"planning": [0, 1]}
    assert (labels.ris, labels.is_flawed) == (0.5, True)


def test_a_step_that_only_grazes_a_flaw_does_not_take_its_score():
    request = parse_request({"reasoning": "So 6 * 14 = 86. Eggs are sold by the dozen."})
    old = steps_of("So 6 * 14 = 86. Eggs", "are sold by the dozen.")
    labels = make_labels(request, old, [WRONG, SOUND], by=["j"])
    new = steps_of("So 6 * 14 = 86.", "Eggs are sold by the dozen.")
    assert scores_on_steps(labels, request, new) == [WRONG, SOUND]


def test_labels_on_changed_text_are_refused():
    labels = make_labels(parse_request({"reasoning": "a = 1"}), steps_of("a = 1"), [WRONG], by=[])
    with pytest.raises(InputError, match="changed after it was labelled"):
        scores_on_steps(labels, parse_request({"reasoning": "a = 2"}), steps_of("a = 2"))


def test_a_flaw_in_a_step_that_is_not_in_the_text_still_marks_the_chain():
    request = parse_request({"reasoning": "Fine so far."})
    labels = make_labels(request, steps_of("Fine so far.", "Made up."), [SOUND, WRONG], by=[])
    assert (len(labels.steps), labels.is_flawed) == (1, True)


@pytest.mark.parametrize(
    "texts",
    [
        ('He said "6 × 14".', "Then\nwe get $6 \\times 14 = 84$.", "Voilà tout."),
        ("Первый шаг.", "Второй шаг.", "第三步。"),
    ],
)
@pytest.mark.parametrize("ascii_only", [True, False])
def test_steps_are_found_in_json_escaped_text(texts, ascii_only):
    text = json.dumps({"reasoning": "\n".join(texts)}, ensure_ascii=ascii_only)
    for quote, step in zip(quotes({"reasoning": text}, steps_of(*texts)), texts, strict=True):
        decoded = json.loads(f'"{quote}"')
        assert decoded in step
        assert len(decoded) >= len(step) - 2


def test_steps_are_found_without_their_markers():
    text = "**Step 1:** We have **6** boxes.\n**Step 2:** All hold <<6*14=84>>84 eggs"
    assert quotes({"reasoning": text}, steps_of("We have 6 boxes.", "All hold 84 eggs")) == [
        "We have **6** boxes",
        "All hold <<6*14=84>>84 eggs",
    ]


def test_a_step_is_found_in_its_own_message():
    call = {"id": "c", "type": "function", "function": {"name": "add", "arguments": '{"a": 2}'}}
    messages = [
        {"role": "user", "content": "Use add. It is 4."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "It is 4."},
        {"role": "assistant", "content": "It is 4."},
    ]
    for name in ("messages", "reasoning"):
        request = parse_request({name: messages})
        text = canonical_text(request)
        called, said = locate_steps(request, read_chain(request, Limits()).steps)
        assert text[slice(*called)] == 'add\n{"a": 2'
        assert said == (text.rindex("It is 4."), len(text))


def test_a_thought_is_not_placed_in_the_observation_that_it_shortens():
    seen = "Observation: Lumen is a small and very old harbour town on the north coast of Ardle."
    text = f"{seen}\nThought: Lumen is a town on the coast."
    assert quotes({"reasoning": text}, steps_of("Lumen is a town on the coast.")) == [
        "Lumen is a town on the coast"
    ]


def test_steps_may_come_in_another_order_than_the_text():
    text = json.dumps({"answer": "Nine apples", "reasoning": "Four and five make nine."})
    steps = steps_of("Four and five make nine.", "Nine apples")
    assert quotes({"reasoning": text}, steps) == ["Four and five make nine.", "Nine apples"]


def test_each_turn_of_a_long_escaped_loop_gets_its_own_span():
    steps = steps_of(*['Wait, is "x" right?'] * 3000)
    request = parse_request({"reasoning": json.dumps("\n".join(step.text for step in steps))})
    starts = [start for start, _ in locate_steps(request, steps)]
    assert starts == list(range(1, 23 * 3000, 23))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.text('ab 1\\n"é.', min_size=1), st.booleans()), min_size=1))
def test_given_steps_always_get_their_own_scores_back(drawn):
    texts, scores = [text for text, _ in drawn], [SOUND if ok else WRONG for _, ok in drawn]
    request = parse_request({"reasoning": texts})
    labels = make_labels(request, steps_of(*texts), scores, by=[])
    assert scores_on_steps(labels, request, steps_of(*texts)) == scores
