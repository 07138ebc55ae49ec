"""How well the model labels agree with people's, on chains that were labelled blind.

python benchmarks/label_agreement.py --mirror DIR
"""

import argparse
from pathlib import Path

from sklearn.metrics import cohen_kappa_score

from trustalarm_training.corpus import load_source
from trustalarm_training.judged import read_label_file
from trustalarm_training.own_traces import with_labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, required=True)
    mirror = parser.parse_args().mirror
    blind = dict(read_label_file("blind.jsonl"))
    for source in ("mr-gsm8k", "mr-ben"):
        people = [e for e in load_source(source, mirror) if (source, e.id) in blind]
        pairs = [(e, with_labels(e, blind[source, e.id])) for e in people]
        human, model = ([pair[side].flawed for pair in pairs] for side in (0, 1))
        same = sum(a == b for a, b in zip(human, model, strict=True))
        places = [a.first_flaw == b.first_flaw for a, b in pairs if a.flawed and b.flawed]
        print(
            f"{source}: sound or flawed agrees on {same} of {len(pairs)} (always flawed: "
            f"{sum(human)}), kappa {cohen_kappa_score(human, model):.2f}; where both see a flaw, "
            f"the same first step in {sum(places)} of {len(places)}"
        )


if __name__ == "__main__":
    main()
