import pytest

from support.needs import need_module
from support.replies import message_item, read, reasoning_item, texts
from trustalarm import InputError
from trustalarm.chain import Passage, ToolCall


def said(role, content, **fields):
    return {"role": role, "content": content, **fields}


def call(call_id, name="stock"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": "{}"}}


CHAT = [
    said("system", "Be brief."),
    said("user", "What is 2 + 2?"),
    said("assistant", "2 + 2 = 5."),
    said("user", [{"type": "text", "text": "How many pens?"}, {"type": "image_url"}]),
    said("assistant", None, reasoning="I should look.", tool_calls=[call("a")]),
    said("tool", "84 pens", tool_call_id="a"),
    said("assistant", "The answer is 84."),
]


def test_the_last_turn_is_checked_and_the_rest_is_evidence():
    chain = read(messages=CHAT)
    assert [(step.text, step.source, step.message_index) for step in chain.steps] == [
        ("I should look.", "thinking", 4),
        ("stock({})", "call", 4),
        ("The answer is 84.", "reply", 6),
    ]
    assert (chain.question, chain.answer) == ("How many pens?", "84")
    assert chain.evidence == (
        Passage("Be brief.", "system"),
        Passage("What is 2 + 2?", "user"),
        Passage("2 + 2 = 5.", "history"),
        Passage("84 pens", "tool", first_step=2),
    )


def test_scope_all_checks_every_turn():
    chain = read(messages=CHAT, scope="all")
    assert (texts(chain)[0], chain.question) == ("2 + 2 = 5.", "What is 2 + 2?")
    assert Passage("How many pens?", "user", first_step=1) in chain.evidence


def test_a_given_question_leaves_the_users_message_as_evidence():
    chain = read(messages=CHAT, question="Count them.")
    assert chain.question == "Count them."
    assert Passage("How many pens?", "user") in chain.evidence


def test_a_closing_user_message_does_not_empty_the_turn():
    assert read(messages=[*CHAT, said("user", "Thanks.")]).steps == read(messages=CHAT).steps


def test_a_transcript_may_be_given_as_reasoning():
    assert read(CHAT) == read(messages=CHAT)


def test_beside_a_reply_no_message_is_checked():
    chain = read("There are 84.", messages=CHAT[:-1])
    assert (texts(chain), chain.question) == (["There are 84."], "How many pens?")
    assert Passage("I should look.", "history") in chain.evidence
    assert read("", messages=CHAT).steps == ()


def test_results_find_their_calls_in_any_order():
    messages = [
        said("assistant", None, tool_calls=[call("a"), call("b")]),
        said("tool", "second", tool_call_id="b"),
        said("tool", {"n": 1}, tool_call_id="a"),
    ]
    assert [step.call.result for step in read(messages=messages).steps] == ['{"n": 1}', "second"]


def langchain_turn():
    types = need_module("langchain_core.messages")
    return [
        types.HumanMessage("How many?"),
        types.AIMessage("<think>Look.</think>", tool_calls=[{"id": "a", "name": "n", "args": {}}]),
        types.ToolMessage("84", tool_call_id="a"),
        types.AIMessage("It is 84."),
    ]


def anthropic_turn():
    use = {"type": "tool_use", "id": "a", "name": "n", "input": {}}
    result = {
        "type": "tool_result",
        "tool_use_id": "a",
        "content": [{"type": "text", "text": "84"}],
    }
    return [
        said("user", "How many?"),
        said("assistant", [{"type": "thinking", "thinking": "Look."}, use]),
        said("user", [result]),
        said("assistant", "It is 84."),
    ]


def responses_turn():
    return [
        said("user", [{"type": "input_text", "text": "How many?"}]),
        reasoning_item("Look."),
        {"type": "function_call", "id": "x", "call_id": "a", "name": "n", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "84"},
        message_item("It is 84."),
    ]


def react_turn():
    return [
        ("user", "How many?"),
        ("assistant", "Thought: Look.\nAction: n({})"),
        ("user", "Observation: 84"),
        ("assistant", "It is 84."),
    ]


@pytest.mark.parametrize("turn", [langchain_turn, anthropic_turn, responses_turn, react_turn])
def test_a_tool_result_does_not_start_a_new_turn(turn):
    chain = read(messages=turn())
    assert (texts(chain), chain.question) == (["Look.", "n({})", "It is 84."], "How many?")
    assert chain.steps[1].call == ToolCall("n", {}, "84")
    assert chain.evidence == (Passage("84", "tool", first_step=2),)


def test_reasoning_withheld_before_the_scope_does_not_matter():
    old = said("assistant", [{"type": "redacted_thinking", "data": "x"}])
    assert texts(read(messages=[old, said("user", "Hi"), said("assistant", "Hello.")])) == [
        "Hello."
    ]


def test_context_takes_text_and_documents():
    document = need_module("langchain_core.documents").Document("three")
    chain = read("Done.", context=["one", {"title": "T", "text": "two"}, document, {"n": 4}, " "])
    assert [passage.text for passage in chain.evidence] == ["one", "T\ntwo", "three", '{"n": 4}']


@pytest.mark.parametrize("message", ["text", {"content": "x"}, said("narrator", "x"), None])
def test_a_message_without_a_known_role_is_named(message):
    with pytest.raises(InputError, match="message 1 has no known role"):
        read(messages=[said("user", "Hi"), message])
