import json
import shutil
import warnings
from pathlib import Path

import pytest

from support.toy_training import toy_row
from trustalarm import ModelError, Verifier
from trustalarm.model.bundle import (
    GRAPH,
    MANIFEST,
    TOKEN_TABLE,
    TOKENIZER,
    checksum,
    shipped_folder,
)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped_folder(), tmp_path / "model")


def edit_manifest(folder, edit):
    manifest = json.loads((folder / MANIFEST).read_text())
    edit(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def test_the_shipped_bundle_is_small_and_has_not_drifted():
    assert sum(path.stat().st_size for path in shipped_folder().iterdir()) < 20_000_000
    with warnings.catch_warnings(action="error"):
        assert Verifier().model.startswith("default-")


def test_a_copy_is_the_same_model(folder):
    assert Verifier(model=folder).model == Verifier().model


@pytest.mark.parametrize("name", [GRAPH, TOKENIZER, TOKEN_TABLE, MANIFEST])
def test_a_damaged_or_missing_file_is_named(folder, name):
    path = folder / name
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ModelError, match=f"{name} is damaged"):
        Verifier(model=folder)
    path.unlink()
    with pytest.raises(ModelError, match=f"cannot load the model: .*{name}"):
        Verifier(model=folder)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.update(format_version=99, recipe="later"), "too new.*upgrade"),
        (lambda m: m.update(feature_set=99), "too new.*upgrade"),
        (lambda m: m["features"].append("later"), "needs the feature 'later'"),
        (lambda m: m.pop("format_version"), "damaged: it has no 'format_version'"),
        (lambda m: m.update(checksums=3), "damaged: checksums"),
        (lambda m: m["features"].pop(), "damaged"),
        (lambda m: m["calibration"]["thresholds"].pop(), "damaged"),
    ],
)
def test_a_bad_manifest_fails_at_load(folder, edit, message):
    edit_manifest(folder, edit)
    with pytest.raises(ModelError, match=message):
        Verifier(model=folder)


def test_a_graph_that_is_no_graph_fails_at_load(folder):
    (folder / GRAPH).write_bytes(b"junk")
    edit_manifest(folder, lambda m: m["checksums"].update({GRAPH: checksum(b"junk")}))
    with pytest.raises(ModelError, match="damaged"):
        Verifier(model=folder)


def test_drift_warns_with_its_size_and_still_loads(folder):
    edit_manifest(folder, lambda m: m["probes"][0].update(risk=m["probes"][0]["risk"] + 0.25))
    with pytest.warns(RuntimeWarning, match=r"drifted by up to 0\.2[45]"):
        assert Verifier(model=folder).verify("2 + 2 = 4.").risk is not None


@pytest.mark.filterwarnings("ignore:the risks of")
def test_a_version_1_bundle_opens_and_still_finds_its_flaw():
    verifier = Verifier(model=Path(__file__).with_name("version_1"))
    flawed, sound = (
        verifier.verify(row["completions"], question=row["prompt"])
        for row in (toy_row(500, flawed=True), toy_row(500, flawed=False))
    )
    assert verifier.model == "toy-1+a76c8916"
    assert flawed.weakest_step == 2 and flawed.risk > 0.9 and sound.risk < 0.1
