"""An OpenAI Agents SDK agent whose flawed turn is stopped before its tool runs.

    pip install '.[openai-agents]'
    python with_openai_agents.py http://127.0.0.1:8080/v1 MODEL

The URL is any OpenAI-compatible server with a thinking model that can call tools.
"""

import sys

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from trustalarm import ReasoningFlagged
from trustalarm.integrations.openai_agents import TrustAlarmHooks

QUESTION = "A crate holds 14 melons. Order enough melons for 6 crates."


@function_tool
def order(melons: int) -> str:
    """Order this many melons."""
    print(f"Ordering {melons} melons.")
    return "Ordered."


url, name = sys.argv[1:]
set_tracing_disabled(True)
model = OpenAIChatCompletionsModel(name, AsyncOpenAI(base_url=url, api_key="none"))
agent = Agent("shop", model=model, tools=[order])
hooks = TrustAlarmHooks(on_flag={"retry": "raise"})
try:
    print(Runner.run_sync(agent, QUESTION, hooks=hooks).final_output)
except ReasoningFlagged as flag:
    print(f"Stopped. {flag}")
