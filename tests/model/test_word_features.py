import pytest

from support.inspecting import inspect
from trustalarm.model.bundle import TOKENIZER, read_bundle
from trustalarm.model.features import FEATURES, chain_inputs
from trustalarm.model.tokens import StepTokenizer

TOKENS = StepTokenizer(read_bundle(None).contents[TOKENIZER].decode())
SEARCHES = """Thought: I should look the ferry up.
Action: Search[Selkie ferry builder]
Observation: Could not find that page.
Action: Search[Selkie]
Observation: The Selkie is a ferry that Arden Yards built in 1931.
Thought: The builder was Arden Yards, which belongs to Corvo.
Action: Finish[{}]"""


def column(name, reasoning, **request):
    rows = chain_inputs(inspect(reasoning, **request), TOKENS).features
    return rows[:, FEATURES.index(name)].tolist()


def test_a_name_is_new_only_if_nothing_before_it_holds_it():
    found = column("step.new_names", SEARCHES.format("Corvo"), question="Who built the Selkie?")
    assert found == [0, 0, 0, 1, 0]


def test_a_call_that_finds_nothing_is_marked():
    assert column("step.found_nothing", SEARCHES.format("Corvo")) == [0, 1, 0, 0, 0]


def test_a_step_that_echoes_an_earlier_one_is_measured():
    first, other, again = column("step.echo", ["The tide is out.", "So walk.", "The tide is out."])
    assert first == other == 0 < again


@pytest.mark.parametrize(("answer", "lacking"), [("Arden Yards", 0), ("Corvo", 1)])
def test_the_answer_is_traced_to_the_evidence(answer, lacking):
    assert column("asked_answer_not_in_evidence", SEARCHES.format(answer))[-1] == lacking


@pytest.mark.parametrize(
    ("question", "answer", "wrong"),
    [
        ("When was it built?", "1931", 0),
        ("In what year was it built?", "Arden Yards", 1),
        ("Is it a ferry?", "Yes", 0),
        ("Is it a ferry?", "Arden Yards", 1),
        ("Is it a ferry or a tug?", "A ferry", 0),
        ("Who built it?", "No", 1),
    ],
)
def test_an_answer_of_the_wrong_type_is_marked(question, answer, wrong):
    assert column("asked_answer_of_wrong_type", "So.", question=question, answer=answer) == [wrong]
