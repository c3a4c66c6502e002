import json
import time
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from sieve.judging.local import entailer
from sieve.judging.local.entailer import Entailer
from sieve.judging.local.models import ENTAILMENT, Cache, Model
from sieve.records.errors import UnavailableError

WORDS = ["[UNK]", "otters", "hold", "hands", "swim"]
PAIRS = [("otters hold hands", "otters swim"), ("hands " * 40, "swim otters")]
WIDTH = 32


def random_weights():
    layer = "deberta.encoder.layer.0"
    dense = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
    dense += [f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output")]
    rows = dict.fromkeys([*dense, "pooler.dense"], WIDTH) | {"classifier": 3}
    rows |= {"deberta.embeddings.word_embeddings": len(WORDS), "deberta.encoder.rel_embeddings": 32}
    chance, weights = np.random.default_rng(0), {}
    for name, count in rows.items():
        weights[f"{name}.weight"] = chance.normal(0, 0.2, (count, WIDTH))
        weights[f"{name}.bias"] = chance.normal(0, 0.2, count)
    for name in ("deberta.embeddings", "deberta.encoder", dense[3][:-6], dense[5][:-6]):
        weights[f"{name}.LayerNorm.weight"] = np.ones(WIDTH)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH)
    return {name: values.astype(np.float16) for name, values in weights.items()}


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A one-layer model in a folder that the user names."""
    monkeypatch.setenv("SIEVE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("SIEVE_CACHE", str(tmp_path / "cache"))
    model = Model("some/tiny", tmp_path.name[::-1], ENTAILMENT.files)
    folder = tmp_path / "models" / model.name
    folder.mkdir(parents=True)
    sizes = {"hidden_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 1}
    sizes |= {"position_buckets": 16, "max_position_embeddings": 512, "layer_norm_eps": 1e-7}
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "config.json").write_text(json.dumps(sizes))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    save_file(random_weights(), folder / "model.safetensors")
    return model


def test_eight_bits_stay_close_to_full_precision(tiny):
    rough, exact = Entailer(tiny).entail(PAIRS), Entailer(tiny, exact=True).entail(PAIRS)
    assert rough == pytest.approx(exact, abs=0.01)
    assert rough[0] != pytest.approx(rough[1], abs=0.02)


def test_a_pair_seen_before_loads_no_model_and_its_words_are_not_stored(
    tiny, tmp_path, monkeypatch
):
    first = Entailer(tiny).entail(PAIRS)
    monkeypatch.setattr(entailer, "_network", None)
    assert (Entailer(tiny).entail(PAIRS[::-1]) == first[::-1]).all()
    assert b"otters" not in (tmp_path / "cache/entailment.sqlite").read_bytes()


def test_a_model_is_converted_once_however_many_ask(tiny, monkeypatch):
    builds = []

    def build(*_):
        builds.append(1)
        time.sleep(0.1)
        return b"graph"

    monkeypatch.setattr(entailer, "_build", build)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Entailer.prepare, [Entailer(tiny)] * 4))
    assert builds == [1]


def test_a_damaged_graph_or_cache_does_no_harm(tiny, tmp_path):
    Entailer(tiny).prepare()
    (graph,) = tmp_path.glob("cache/models/*.onnx")
    graph.write_bytes(graph.read_bytes()[:100])
    (tmp_path / "cache/entailment.sqlite").write_bytes(b"not a database" * 100)
    assert Entailer(tiny).entail(PAIRS).sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize("file", ENTAILMENT.files)
def test_a_damaged_download_is_named(tiny, file):
    tiny.path(file).write_text("cut off")
    with pytest.raises(UnavailableError, match=r"(?s)some/tiny cannot be read.*--judge lexical"):
        Entailer(tiny).entail(PAIRS)


def test_a_failed_download_offers_the_lexical_judge(monkeypatch):
    def refuse(name, file, revision, token):
        raise OSError(f"no route for {revision}")

    monkeypatch.delenv("SIEVE_MODELS", raising=False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(UnavailableError, match=r"(?s)no route for abc.*--judge lexical"):
        Model("some/tiny", "abc", ("config.json",)).fetch()


def test_the_cache_forgets_its_oldest_answers(tmp_path, monkeypatch):
    monkeypatch.setattr("sieve.judging.local.models._MOST_ROWS", 2)
    cache = Cache(tmp_path / "answers.sqlite")
    cache.write({b"a": b"1", b"b": b"2", b"c": b"3"})
    assert cache.read([b"a", b"b", b"c"]) == {b"b": b"2", b"c": b"3"}
