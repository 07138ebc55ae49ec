"""A Ray Data stage, for logs that outgrow one machine: `pip install ".[ray]"`."""

import json
import os
from collections.abc import Mapping
from typing import Any

try:
    import pyarrow
    from ray.data import ActorPoolStrategy, Dataset
except ImportError as error:
    raise ImportError('the Ray Data stage needs: pip install ".[ray]"') from error

from trustalarm.errors import InputError
from trustalarm.policy import Policy
from trustalarm.reading.files import check_chosen, to_request
from trustalarm.request import Limits
from trustalarm.traces import parse_trace
from trustalarm.verifier import Verifier

__all__ = ["verify_dataset"]

_PREFIX = "trustalarm_"
# Fixed, because a block whose values are all null would otherwise get types of its own.
_TYPES = {
    "status": pyarrow.string(),
    "flagged": pyarrow.bool_(),
    "cause": pyarrow.string(),
    "action": pyarrow.string(),
    "risk": pyarrow.float64(),
    "ris": pyarrow.float64(),
    "weakest_step": pyarrow.int64(),
    "verdict": pyarrow.large_string(),
    "error": pyarrow.string(),
}
_BATCH_ROWS = 256


def verify_dataset(
    dataset: Dataset,
    *,
    model: str | os.PathLike[str] | None = None,
    policy: Policy | str | os.PathLike[str] | None = None,
    limits: Limits | None = None,
    fields: Mapping[str, str] | None = None,
    workers: int | None = None,
) -> Dataset:
    """The dataset with each row's verdict added, in columns named `trustalarm_*`.

    Columns are found as `trustalarm verify` finds them. A row that cannot be read gets a
    `trustalarm_error` and a null status, and does not stop the job.

    Args:
        model: A bundle's folder. It must be at this path on every node, as must a policy file.
        fields: The column to use for a field, such as `{"reasoning": "generated"}`.
        workers: How many actors to run, each on one CPU. Default: as many as Ray can use.
    """
    chosen = dict(fields or {})
    check_chosen(chosen)
    return dataset.map_batches(
        _VerifyBatch,
        fn_constructor_args=({"model": model, "policy": policy, "limits": limits}, chosen),
        batch_format="pyarrow",
        batch_size=_BATCH_ROWS,
        compute=ActorPoolStrategy(size=workers) if workers else ActorPoolStrategy(min_size=1),
        num_cpus=1,
    )


class _VerifyBatch:
    def __init__(self, settings: dict[str, Any], chosen: dict[str, str]) -> None:
        self._verifier = Verifier(**settings)
        self._chosen = chosen

    def __call__(self, batch: pyarrow.Table) -> pyarrow.Table:
        earlier = [_PREFIX + name for name in _TYPES if _PREFIX + name in batch.column_names]
        batch = batch.drop_columns(earlier)
        results = [self._verify(row) for row in batch.to_pylist()]
        for name, column_type in _TYPES.items():
            column = pyarrow.array([result.get(name) for result in results], column_type)
            batch = batch.append_column(_PREFIX + name, column)
        return batch

    def _verify(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            if version := row.get("trace_version"):
                parse_trace({"trace_version": version})  # refuses a format from a later release
            request = to_request(row, chosen=self._chosen).request
            verdict = self._verifier.verify(**request).to_dict()
        except InputError as error:
            return {"error": str(error)}
        return {**verdict, "verdict": json.dumps(verdict)}
