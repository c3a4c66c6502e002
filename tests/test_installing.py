"""Sieve installs and works where the local judge cannot run."""

import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from tests.support.model_server import ModelServer
from tests.support.scripted_model import ScriptedModel

ROOT = Path(__file__).parent.parent
WITHOUT_ONNX = (
    "import sys; sys.modules.update(onnx=None, onnxruntime=None);from sieve.cli import main; main()"
)


@pytest.mark.parametrize(
    ("tag", "count"), [("manylinux_2_28_x86_64", 2), ("musllinux_1_2_x86_64", 0)]
)
def test_only_a_wheel_built_on_musl_goes_without_onnx(tmp_path, monkeypatch, tag, count):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: [tag, "linux_x86_64"])
    [built] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(built) as wheel:
        [metadata] = (wheel.read(name) for name in wheel.namelist() if name.endswith("/METADATA"))
    assert metadata.count(b"Requires-Dist: onnx") == count
    assert b"Requires-Dist: pydantic" in metadata


@pytest.mark.parametrize(("darwin", "wanted"), [("22.6.0", False), ("23.0.0", True)])
def test_python_3_14_asks_for_onnx_runtime_only_from_macos_14(darwin, wanted):
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    [runtime] = (each for each in map(Requirement, needed) if each.name == "onnxruntime")
    mac = {"sys_platform": "darwin", "platform_machine": "arm64", "platform_release": darwin}
    asked = not runtime.marker or runtime.marker.evaluate(mac | {"python_version": "3.14"})
    assert asked == wanted


def diff_without_onnx(*options):
    memories = (ROOT / "templates/demo" / name for name in ("before.md", "after.md"))
    command = [sys.executable, "-c", WITHOUT_ONNX, "diff", *memories, *options]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_local_judge_says_that_it_cannot_run_and_which_can():
    refused = diff_without_onnx()
    said = " ".join(refused.stderr.split())
    assert (refused.returncode, "cannot run here" in said, "lexical" in said) == (2, True, True)
    assert diff_without_onnx("--judge", "lexical").returncode == 0


def test_a_model_judge_needs_no_local_models():
    with ModelServer(model := ScriptedModel()) as server:
        assert diff_without_onnx("--judge", server.openai_name).returncode == 0
    assert model.asked()
