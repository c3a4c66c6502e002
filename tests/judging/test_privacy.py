"""The local judge tells nobody anything."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sieve.judging.local.models import EMBEDDING
from tests.support.loopback import Handler, Loopback

NO_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
EMBED = """
import time
from sieve.judging.local.embedder import Embedder
Embedder().embed(["Never deploy on a Friday."])
time.sleep(10)  # The uploader would first try after about eight seconds.
print(open("/proc/net/snmp").read())
"""
FETCH = "from sieve.judging.local.models import Model; Model('a/b', 'c', ('config.json',)).fetch()"


def has_namespaces():
    probe = [*NO_NETWORK, "true"]
    return shutil.which("unshare") and subprocess.run(probe, capture_output=True).returncode == 0


def bare(home, **variables):
    """An environment without the switches that this process or its user has set."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), **variables}


@pytest.mark.model
def test_a_model_runs_without_writing_to_the_home_or_trying_the_network(tmp_path):
    if not has_namespaces():
        pytest.skip("needs a network namespace")
    for file in EMBEDDING.files:
        link = tmp_path / "models" / EMBEDDING.name / file
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(EMBEDDING.path(file))
    environment = bare(Path.home(), SIEVE_MODELS=str(tmp_path / "models"))
    command = [*NO_NETWORK, sys.executable, "-c", EMBED]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    names, numbers = (line.split() for line in done.stdout.splitlines()[:2])
    counts = dict(zip(names, numbers, strict=True))
    tried = int(counts["OutRequests"]) + int(counts["OutNoRoutes"])
    assert (list(Path.home().rglob("*")), tried) == ([], 0)


class EmptyHub(Handler):
    def do_GET(self):  # noqa: N802
        self.server.owner.requests.append(f"{self.path}\n{self.headers}")
        self.send_error(404)

    do_HEAD = do_GET  # noqa: N815


def test_a_download_names_neither_the_user_nor_their_agent():
    token = Path.home() / ".cache/huggingface/token"
    token.parent.mkdir(parents=True)
    token.write_text("hf_saved")
    with Loopback(EmptyHub) as hub:
        hub.requests = []
        environment = bare(Path.home(), HF_ENDPOINT=hub.url, AI_AGENT="pi", CLAUDECODE="1")
        subprocess.run([sys.executable, "-c", FETCH], env=environment, capture_output=True)
    assert [word for word in ("hf_saved", "agent/") if word in "".join(hub.requests)] == []
    assert {request.split()[0] for request in hub.requests} == {"/a/b/resolve/c/config.json"}
