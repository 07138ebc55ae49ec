"""A client for OpenAI-compatible chat endpoints, and a judge that grades a chain by the rubric."""

from trustalarm.judge.client import ChatClient, ChatError, Reply, Usage

__all__ = ["ChatClient", "ChatError", "Reply", "Usage"]
