"""A client for OpenAI-compatible chat endpoints, and a judge that grades a chain by the rubric."""

from trustalarm.judge.client import ChatClient, ChatError, Reply, Usage
from trustalarm.judge.grading import Judgement, ajudge_chain, judge_chain

__all__ = ["ChatClient", "ChatError", "Judgement", "Reply", "Usage", "ajudge_chain", "judge_chain"]
