"""What the embeddings, the features and the checks each add: the recipe trained without each.

python benchmarks/ablation.py --mirror DIR
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from trustalarm import Verifier
from trustalarm.checks import CHECK_NAMES, MEASURES
from trustalarm.model.bundle import write_bundle
from trustalarm.model.features import FEATURES
from trustalarm_training.corpus import TRAINING_SOURCES, load_source
from trustalarm_training.evaluation import measures
from trustalarm_training.evaluation.scoring import length_only, outcomes_of
from trustalarm_training.fitting import Settings
from trustalarm_training.recipes.default import train_default
from trustalarm_training.recipes.mix import enriched, public_splits
from trustalarm_training.static_table import static_table

# The network needs a column, and this one is 0 in every chain that is measured here.
BLANK = ["step.thinking"]


def show(name: str, maths: measures.Outcomes, grounded: measures.Outcomes) -> None:
    figures = (measures.auroc, measures.auroc_at_equal_length, measures.best_first_flaw_f1)
    values = [*(figure(maths) for figure in figures), measures.auroc(grounded)]
    print(f"{name:44}", *(f"{value:13.3f}" for value in values), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, required=True)
    mirror = parser.parse_args().mirror
    sets = [load_source(name, mirror) for name in ("processbench-dev", "ragtruth-dev")]
    splits, table = public_splits(TRAINING_SOURCES, mirror, 0), static_table()
    train = enriched(splits.train, 0)

    def outcomes(verifier: Verifier) -> list[measures.Outcomes]:
        return [outcomes_of(s, verifier.verify_many(e.request for e in s)) for s in sets]

    print(f"{'':44}", *(f"{name:>13}" for name in ("AUROC", "equal length", "F1", "ragtruth-dev")))
    shipped = outcomes(Verifier())
    show("everything", *shipped)
    show("length alone", *map(length_only, shipped))
    show("certain findings alone", *(replace(o, risk=o.certain * 1.0) for o in shipped))
    show("no certain findings", *outcomes(Verifier(disable=CHECK_NAMES)))

    alike = table._replace(vectors=np.tile(table.vectors[0], (len(table.vectors), 1)))
    unchecked = [name for name in FEATURES if name not in MEASURES]
    for name, start, features, disable in (
        ("no embeddings", alike, FEATURES, ()),
        ("no checks: neither findings nor measures", table, unchecked, CHECK_NAMES),
        ("no features: embeddings and findings", table, BLANK, ()),
    ):
        fields = {"cache_features": True, "features": features, "name": "ablation", "version": "1"}
        bundle = train_default(train, splits.calibration, start, Settings(), **fields)
        with tempfile.TemporaryDirectory() as folder:
            write_bundle(bundle, Path(folder))
            show(name, *outcomes(Verifier(model=folder, disable=disable)))


if __name__ == "__main__":
    main()
