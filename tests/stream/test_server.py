"""The OpenAI SDK's own streams, from a server on loopback."""

import asyncio
import itertools

from support.chat_server import ChatServer, Turn
from support.needs import need_module
from support.replies import REPLY, THINKING
from support.streams import VERIFIER, comparable

ASK = {"model": "m", "messages": [{"role": "user", "content": "How many pens?"}]}
REWORDED = [
    f"{opening} the answer {verb} {form}."
    for opening, verb, form in itertools.product(
        ["Wait, maybe", "Hmm, perhaps", "But I think", "Or maybe", "Actually, I guess"],
        ["should be written", "needs to be given", "must be put"],
        ["as a plain number", "in a box", "with the unit", "as just the number"],
    )
]
DITHERING = Turn(REPLY, reasoning=" ".join([THINKING, *REWORDED * 3]))


def test_a_streamed_reply_gets_the_verdict_of_the_same_reply_whole():
    with ChatServer(Turn(REPLY, reasoning=THINKING, tool_calls=[("add", {"a": 84})])) as server:
        create = need_module("openai").OpenAI(base_url=server.url, api_key="none").chat.completions
        stream = VERIFIER.stream(messages=ASK["messages"])
        assert list(stream.watch(create.create(**ASK, stream=True)))
        whole = VERIFIER.verify(create.create(**ASK), messages=ASK["messages"])
    assert comparable(stream.verdict) == comparable(whole)
    assert len(whole.steps) == 4


def test_a_reworded_loop_is_stopped_and_the_connection_closed():
    with ChatServer(DITHERING) as server:
        client = need_module("openai").OpenAI(base_url=server.url, api_key="none")
        source = client.chat.completions.create(**ASK, stream=True)
        stream = VERIFIER.stream()
        list(stream.watch(source))
    assert (stream.verdict.cause, source.response.is_closed) == ("loops", True)
    assert len(stream.verdict.steps) < len(REWORDED)


def test_an_async_loop_is_stopped_and_the_connection_closed():
    async def run(url):
        async with need_module("openai").AsyncOpenAI(base_url=url, api_key="none") as client:
            source = await client.chat.completions.create(**ASK, stream=True)
            stream = VERIFIER.stream()
            async for _ in stream.awatch(source):
                pass
            return stream.verdict.cause, source.response.is_closed

    with ChatServer(DITHERING) as server:
        assert asyncio.run(run(server.url)) == ("loops", True)
