"""Tags, harmony, ReAct, JSON replies and final answers."""

import pytest

from support.replies import REPLY, STEPS, THINKING, read, sourced, texts
from trustalarm.chain import Passage, ToolCall
from trustalarm.reading import answer_of, text_of
from trustalarm.reading.answers import find_answer


@pytest.mark.parametrize(
    "text",
    [
        f"<think>\n{THINKING}\n</think>\n\n{REPLY}",
        f"{THINKING}</think>{REPLY}",
        f"{THINKING}</think></think>\n</think>{REPLY}",
        f"<Thinking>{THINKING}</Thinking>{REPLY}<|im_end|>",
        f"[THINK]{THINKING}[/THINK]{REPLY}",
        f"<reasoning>{THINKING}</reasoning><answer>{REPLY}</answer>",
        f"<|begin_of_thought|>{THINKING}<|end_of_thought|>{REPLY}",
        f"<|channel|>analysis<|message|>{THINKING}<|end|>"
        f"<|start|>assistant<|channel|>final<|message|>{REPLY}<|return|>",
        f"Thought: {THINKING}\nFinal Answer: {REPLY}",
    ],
)
def test_thinking_is_told_from_the_reply(text):
    chain = read(text)
    assert (sourced(chain), chain.answer, chain.truncated) == (STEPS, "84", False)
    assert (text_of(text), answer_of(text)) == (REPLY, "84")


@pytest.mark.parametrize("opener", ["<think>", "<|channel|>analysis<|message|>"])
def test_unclosed_thinking_is_read_and_is_cut_off(opener):
    chain = read(opener + THINKING)
    assert (sourced(chain), chain.truncated) == (STEPS[:2], True)


def test_a_quoted_tag_is_text():
    chain = read("Models open with `<think>` first.")
    assert (texts(chain), chain.truncated) == (["Models open with `<think>` first."], False)


@pytest.mark.parametrize(
    "call",
    [
        '<tool_call>\n{"name": "add", "arguments": {"a": 1}}\n</tool_call>',
        '<|channel|>commentary to=functions.add <|constrain|>json<|message|>{"a": 1}<|call|>',
        '<|start|>assistant to=functions.add<|channel|>commentary json<|message|>{"a": 1}<|call|>',
        'Action: add\nAction Input: {"a": 1}',
        'Action:\n```json\n{"action": "add", "action_input": {"a": 1}}\n```',
    ],
)
def test_a_call_in_text_is_a_step(call):
    (step,) = read(call).steps
    assert (step.text, step.source) == ('add({"a": 1})', "call")
    assert step.call == ToolCall("add", {"a": 1})


def test_react_observations_are_evidence():
    chain = read(
        "Question: Where is Lake Orn?\nThought 1: I should search.\nAction 1: Search[Lake Orn]\n"
        "Observation 1: Lake Orn is in Vestland.\nIt is deep.\nThought 2: It is in Vestland.\n"
        "Action 2: Finish[Vestland]"
    )
    found = "Lake Orn is in Vestland.\nIt is deep."
    assert [step.source for step in chain.steps] == ["thinking", "call", "thinking", "reply"]
    assert chain.steps[1].call == ToolCall("Search", "Lake Orn", found)
    assert chain.evidence == (Passage(found, "tool", first_step=2),)
    assert (chain.question, chain.answer) == ("Where is Lake Orn?", "Vestland")


@pytest.mark.parametrize(
    "text",
    [
        "Observation: 6 * 14 = 86.",
        "Thought: Look.\nObservation: 6 * 14 = 86.",
        "<tool_response>6 * 14 = 86.</tool_response>",
    ],
)
def test_an_observation_that_no_call_made_is_checked(text):
    assert texts(read(text))[-1].endswith("6 * 14 = 86.")


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ('{"reasoning": "One.\n\nTwo.",\n"answer": "5"}', ["One.", "Two."]),
        (
            r'{"reasoning": "$\frac{1}{2} \times \beta \neq \right)$.\nSo \\(x\\).", "answer": 5}',
            [r"$\frac{1}{2} \times \beta \neq \right)$.", r"So \(x\)."],
        ),
        ('{"reasoning": "He said "no", then left.", "answer": "5"}', ['He said "no", then left.']),
        ('{"reasoning": "One."\n"answer": "5",}', ["One."]),
        ('{"reasoning": "One.\n  "answer": "5"}', ["One."]),
        ('{"answer": "5", "reasoning": "Caf\\u00e9 \\ud83d\\ude00."}', ["Café 😀."]),
        ('``` json\n{"reasoning": "One.", "answer": "5"\n```', ["One."]),
        (
            'First 2 + 2 = 5.\n```json\n{"reasoning": "One.", "answer": "5"}\n```\nAlso 1 = 2.',
            ["First 2 + 2 = 5.", "One.", "Also 1 = 2."],
        ),
        ('{"reasoning": "One.", "check": "2 * 2 = 5", "answer": 5}', ["One.", "check: 2 * 2 = 5"]),
    ],
)
def test_json_as_small_models_write_it(text, steps):
    chain = read(text)
    assert (texts(chain), chain.answer, chain.truncated) == (steps, "5", False)


def test_json_that_breaks_off_is_cut_off():
    chain = read('{"reasoning": "One. And then')
    assert (texts(chain), chain.truncated) == (["One.", "And then"], True)


def test_an_answer_field_that_argues_is_checked():
    assert texts(read('{"reasoning": "Multiply.", "answer": "6 * 14 = 86"}'))[-1] == "6 * 14 = 86"


def test_json_with_only_an_answer_has_no_reasoning():
    chain = read('{"answer": "5"}')
    assert (chain.steps, chain.answer) == ((), "5")
    assert "no reasoning" in chain.hint


def test_other_json_is_plain_text():
    assert texts(read('{"city": "Oslo"}')) == ['{"city": "Oslo"}']


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"First \boxed{1}, then $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        (r"It is \boxed{\text{yes}}. Put it in \boxed{}.", "yes"),
        ("So 18.\n#### 1,800", "1,800"),
        ("#### 2. Add them", None),
        ("The answer is 5. No, the answer is **3.5**. Done.", "3.5"),
        ("The answer is (B) a shop.", "B"),
        ("The answer is B. It fits.", "B"),
        ("**Final Answer:** $12", "$12"),
        ("Final answer: The final answer is $7$. I hope it is right.", "7"),
        ("So the answer is: J. K. Osei.", "J. K. Osei"),
        ("The best answer is B.<|eot_id|>", "B"),
        ("Answer: 12</s>", "12"),
        ("<answer> 9 </answer>", "9"),
        ("Action: Finish[New York]", "New York"),
        ("The answer is not obvious.", None),
        (r"\boxed{5", None),
        ("Six boxes hold 84 pens.", None),
    ],
)
def test_find_answer(text, answer):
    assert find_answer(text) == answer


def test_the_reply_outranks_the_thinking_and_the_request_outranks_both():
    text = r"<think>Maybe \boxed{1}.</think>The answer is 2."
    assert read(text).answer == "2"
    assert read(text, answer=3).answer == "3"


@pytest.mark.parametrize(
    ("reply", "answer"), [("", "5"), ("She has 5 pens.", "5"), ("She has 84.", None), ("84", "84")]
)
def test_an_answer_tried_in_thinking_counts_only_if_the_reply_keeps_it(reply, answer):
    assert read(f"<think>Maybe the answer is 5.</think>{reply}").answer == answer


@pytest.mark.parametrize("line", ['x = {"answer": 5}', "x = '<think>'", "Thought: str"])
def test_marks_inside_a_program_are_code(line):
    text = f"Run:\n```python\n{line}\nprint(x)\n```"
    chain = read(text)
    assert (texts(chain), chain.truncated) == ([text], False)
