"""The prompt of each condition. They differ in one instruction, and in RAG's context."""

from enum import StrEnum

from trustalarm_training.study.grading import Question


class Condition(StrEnum):
    PLAIN = "plain"
    RAG = "rag"
    SELF_CRITIQUE = "self-critique"
    VERIFICATION = "verification"
    HIGH_LIFT = "high-lift"
    LOW_LIFT = "low-lift"


INSTRUCTIONS = {
    Condition.PLAIN: "",
    Condition.RAG: "Reason from the context above.",
    Condition.SELF_CRITIQUE: (
        "When you have an answer, review your reasoning for errors and correct any that you find."
    ),
    Condition.VERIFICATION: "Verify each step before you go on to the next.",
    Condition.HIGH_LIFT: (
        "Name the concepts that the problem calls for, and use them. Tie each claim to the given "
        "facts, say what those facts cannot settle, and sound only as sure as your argument is."
    ),
    Condition.LOW_LIFT: (
        "Say wherever you feel unsure. Raise several possibilities and try them, and go back and "
        "revise your earlier steps."
    ),
}


def prompt_for(question: Question, condition: Condition, answer_form: str) -> str:
    """One user message, since some chat templates refuse a system message."""
    parts = [
        f"Question: {question.text}",
        f"Solve this step by step. {INSTRUCTIONS[condition]}".strip(),
        f'End with a line that starts "Final answer:", followed by {answer_form}.',
    ]
    if condition is Condition.RAG:
        parts.insert(0, "\n".join(["Context:", *question.context]))
    return "\n\n".join(parts)
