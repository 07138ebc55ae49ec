"""A LiteLLM call whose flawed reply never reaches the code that runs its tool.

    pip install '.[litellm]'
    python with_litellm.py http://127.0.0.1:8080/v1 MODEL

The URL is any OpenAI-compatible server with a thinking model that can call tools.
"""

import asyncio
import json
import os
import sys

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Else importing it downloads a price list.

import litellm

from trustalarm import ReasoningFlagged
from trustalarm.integrations.litellm import TrustAlarmGuardrail

QUESTION = "A crate holds 14 melons. Order enough melons for 6 crates."
MELONS = {"type": "object", "properties": {"melons": {"type": "integer"}}}
ORDER = {"type": "function", "function": {"name": "order", "parameters": MELONS}}

url, name = sys.argv[1:]
litellm.callbacks.append(TrustAlarmGuardrail(on_flag={"retry": "raise"}))
asking = litellm.acompletion(
    f"openai/{name}",
    [{"role": "user", "content": QUESTION}],
    tools=[ORDER],
    api_base=url,
    api_key="none",
)
try:
    for call in asyncio.run(asking).choices[0].message.tool_calls or []:
        print(f"Ordering {json.loads(call.function.arguments)['melons']} melons.")
except ReasoningFlagged as flag:
    print(f"Stopped. {flag}")
