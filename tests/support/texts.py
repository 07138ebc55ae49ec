"""Random text made of the marks that models write."""

from hypothesis import strategies as st

_FRAGMENTS = [
    *("She has 6 boxes of pens. ", "So 6 * 14 = 84.", "So 6 * 14 = 86. ", "We get:", " pens "),
    *("\n", "\n\n", "\r\n", " ", ".", "!", "?", "。", "é", "Dr. ", "= 7", ", "),
    *("1. ", "- ", "### ", "Step 2: ", "**", "**Step 3", "\\item ", "#### 84"),
    *("$", "$5", "$$", "\\[", "\\]", "\\(", "\\)", "\\", "```", "`", "\\boxed{", "}"),
    *("\\begin{align}", "\\end{align}", "<think>", "</think>", "<answer>", "</answer>"),
    *("<tool_call>", "</tool_call>", "<|channel|>analysis<|message|>", "<|end|>"),
    *('{"reasoning": "', '", "answer": "', '"}', '"', "[", "]", "\\n"),
    *("\nThought: ", "\nAction: ", "Search[x]", "\nAction Input: ", "\nObservation: "),
]
MODEL_TEXTS = st.lists(st.sampled_from(_FRAGMENTS), max_size=30).map("".join)
