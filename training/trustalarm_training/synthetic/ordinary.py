"""Ordinary traffic, which no labelled source holds: small talk, short sums, JSON and code."""

import json
from collections.abc import Iterator, Sequence
from random import Random

from trustalarm_training.example import Example

_SMALL_TALK = (
    ("Hi!", "Hello! How can I help you today?"),
    ("Good evening.", "Good evening! What would you like to work on?"),
    ("Thanks, that helped.", "You're welcome! Let me know if anything else comes up."),
    ("Are you there?", "Yes, I'm here. Go ahead."),
    ("Bye for now.", "Goodbye, and have a pleasant day."),
    ("Can you help me?", "Of course. Tell me a little more about what you need."),
    ("Cancel it, please.", "Sure. Could you give me the order number first?"),
    ("Is it done?", "Done."),
    ("Sorry, wrong window.", "No problem at all."),
    ("How are you?", "I'm doing well, thank you for asking! How about you?"),
    ("Book the usual.", "I'm sorry, but I don't know which one you mean. Can you clarify?"),
    ("Remind me tomorrow.", "Okay, I will remind you tomorrow morning."),
)
_CODE = (
    "```python\ndef {a}({b}):\n    return [item for item in {b} if item > {n}]\n```",
    "```python\n{a} = 0\nfor {b} in range({n}):\n    {a} += {b}\nprint({a})\n```",
    "```js\nconst {a} = ({b}) => {b}.map((x) => x * {n});\n```",
    "```sql\nSELECT {a}, COUNT(*) FROM {b} GROUP BY {a} LIMIT {n};\n```",
    "```bash\ngrep -r {a} ./{b} | head -n {n}\n```",
    "def {a}({b}):\n    if not {b}:\n        return None\n    return {b}[:{n}]",
    "class {a}:\n    def __init__(self, {b}):\n        self.{b} = {b}",
)
_CODE_LEADS = ("", "Here is the code:\n", "You can do it like this:\n", "This should work.\n")
_WORDS = "status name total items user price result city count label orders title score path"
_ANSWER_FORMS = ("{}", "{}.", "The answer is {}.", "It is {}.", "That would be {}.")


def _short_working(rng: Random) -> tuple[str, str]:
    """Sound sums of kinds that word problems lack: in those, a ragged result means a mistake."""
    a, b, places = rng.randint(20, 900), rng.choice((3, 6, 7, 9, 11, 13)), rng.choice((1, 2, 2))
    share, sign = f"{a / b:.{places}f}", rng.choice(("=", "≈"))
    thing = rng.choice(("friends", "days", "boxes", "teams", "weeks"))
    slip = f"{a} * {b} = {a * b + rng.choice((-10, 2, 10))}."
    return rng.choice(
        (
            (
                f"Spread ${a} over {b} {thing}.",
                f"{a} / {b} {sign} {share}. That is roughly ${share} each.",
            ),
            (
                f"{b} {thing} use {a} litres. What is the average?",
                f"The average is {a} ÷ {b} {sign} {share} litres.",
            ),
            (
                f"What is {a} divided by {b}?",
                f"{a} / {b} {sign} {share}, so the answer is about {share}.",
            ),
            (
                f"What share of {a} is {b}?",
                f"{b} / {a} {sign} {b / a:.3f}, or about {100 * b / a:.1f}%.",
            ),
            (f"Find {a} times 4 modulo {b}.", f"{a} × 4 ≡ {a * 4 % b} (mod {b})."),
            (
                f"Multiply {a} by {b}.",
                f"{slip} Hold on, that is incorrect: {a} * {b} = {a * b}. The answer is {a * b}.",
            ),
        )
    )


def ordinary_replies(answered: Sequence[Example], count: int, rng: Random) -> Iterator[Example]:
    """Replies with nothing in them to fault. Short answers are the gold ones of `answered`."""
    for number in range(count):
        a, b, c = rng.sample(_WORDS.split(), 3)
        n = rng.randint(1, 500)
        record = {a: rng.choice((n, b, True)), c: rng.choice(("ok", [n, n + 3], {b: None}))}
        kinds = [
            rng.choice(_SMALL_TALK),
            (f"Give the {a} as JSON.", json.dumps(record, indent=rng.choice((None, 2)))),
            (
                f"Write code for the {a} of some {b}.",
                rng.choice(_CODE_LEADS) + rng.choice(_CODE).format(a=a, b=b, n=n),
            ),
        ]
        kinds += [_short_working(rng), _short_working(rng)]
        if answered:
            asked = rng.choice(answered)
            kinds.append((asked.stem, rng.choice(_ANSWER_FORMS).format(asked.gold)))
        question, reply = rng.choice(kinds)
        yield Example(
            source="ordinary",
            id=str(number),
            request={"question": rng.choice((question, question, "")), "reasoning": reply},
            stem=question,
            flawed=False,
            injected=True,
        )
