"""A training run from end to end: data in, bundle out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trustalarm.errors import InputError
from trustalarm.model.bundle import Bundle, read_bundle
from trustalarm.model.manifest import DataSource
from trustalarm_training.corpus import BENCHMARKS, TRAINING_SOURCES
from trustalarm_training.example import Example
from trustalarm_training.fitting import Settings
from trustalarm_training.recipes.default import train_default
from trustalarm_training.recipes.mix import enriched, public_splits, sample
from trustalarm_training.recipes.paper import train_paper
from trustalarm_training.sources.files import pinned
from trustalarm_training.splits import Splits
from trustalarm_training.static_table import load_encoder, static_table

# The paper's 10,734 chains, split 80/20.
_PAPER_TRAIN, _PAPER_HELD_OUT = 8587, 2147
_EPOCHS_ON_FEW_CHAINS = 30


@dataclass(frozen=True, slots=True)
class Job:
    recipe: str
    encoder: str
    seed: int
    name: str
    version: str

    def on_public_sources(
        self, sources: Sequence[str] | None, mirror: Path | None, *, model_labels: bool
    ) -> Bundle:
        if held_back := sorted(BENCHMARKS.keys() & set(sources or ())):
            raise InputError(f"{held_back[0]} is for evaluation only")
        splits = public_splits(
            sources or TRAINING_SOURCES, mirror, self.seed, model_labels=model_labels
        )
        if self.recipe == "paper":
            real = [[e for e in split if not e.injected] for split in splits]
            return self._paper(
                sample(real[0], _PAPER_TRAIN, self.seed),
                sample(real[1], _PAPER_HELD_OUT, self.seed),
            )
        train = enriched(splits.train, self.seed)
        return train_default(
            train,
            splits.calibration,
            static_table(self.encoder),
            Settings(seed=self.seed),
            cache_features=True,
            **self._describe(train),
        )

    def on_own_traces(self, splits: Splits, *, tune: Path | None, afresh: bool) -> Bundle:
        if self.recipe == "paper":
            return self._paper(splits.train, splits.calibration)
        start = static_table(self.encoder) if afresh else read_bundle(tune)
        settings = replace(Settings(seed=self.seed), epochs=_EPOCHS_ON_FEW_CHAINS, patience=4)
        fields = self._describe(splits.train)
        if isinstance(start, Bundle):
            fields["sources"] += start.manifest.sources
        return train_default(splits.train, splits.calibration, start, settings, **fields)

    def _paper(self, train: Sequence[Example], held_out: Sequence[Example]) -> Bundle:
        encoder = load_encoder(self.encoder)
        return train_paper(train, held_out, encoder, self.seed, **self._describe(train))

    def _describe(self, train: Sequence[Example]) -> dict[str, Any]:
        sources = [
            DataSource(name=name, chains=chains, **pinned().get(name, {}))
            for name, chains in sorted(Counter(example.source for example in train).items())
        ]
        return {"name": self.name, "version": self.version, "sources": sources}
