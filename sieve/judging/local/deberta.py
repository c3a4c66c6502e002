"""Turn a DeBERTa-v3 classifier's weights into an ONNX graph, without PyTorch.

The graph reads one sequence at a time, so nothing is padded and no result depends on its batch.
Its inputs are `words` (the tokens' vectors) and `distances` (each pair's relative position).
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Weights = NDArray[np.float32]

_RUNTIME = "com.microsoft"


def build_graph(read: Callable[[str], Weights], config: Mapping[str, Any], *, exact: bool) -> bytes:
    """Return the graph; unless `exact`, its large products are taken in 8 bits."""
    return _Builder(read, config, exact).build()


class _Builder:
    def __init__(
        self, read: Callable[[str], Weights], config: Mapping[str, Any], exact: bool
    ) -> None:
        self._read = read
        self._exact = exact
        self._width: int = config["hidden_size"]
        self._heads: int = config["num_attention_heads"]
        self._layers: int = config["num_hidden_layers"]
        self._epsilon: float = config["layer_norm_eps"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

        self._positions = self._normalised_positions()
        self._nearest = self._op("ReduceMin", "distances", keepdims=0)
        self._farthest = self._op("ReduceMax", "distances", keepdims=0)
        shifted = self._op("Sub", "distances", self._nearest)
        self._by_query = self._op("Expand", shifted, np.array([self._heads, 1, 1]))
        self._by_key = self._op("Transpose", self._by_query, perm=[0, 2, 1])

    def build(self) -> bytes:
        state = self._norm("words", "deberta.embeddings")
        for number in range(self._layers):
            state = self._layer(state, number)
        pooled = self._op("Gelu", self._product(state, "pooler.dense"), domain=_RUNTIME)
        describe = helper.make_tensor_value_info
        graph = helper.make_graph(
            self._nodes,
            "deberta",
            [
                describe("words", TensorProto.FLOAT, ["tokens", self._width]),
                describe("distances", TensorProto.INT64, ["tokens", "tokens"]),
            ],
            [describe(self._product(pooled, "classifier"), TensorProto.FLOAT, None)],
        )
        model = helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)],
            ir_version=9,
        )
        model.graph.initializer.extend(self._constants)
        serialised: bytes = model.SerializeToString()
        return serialised

    def _layer(self, state: str, number: int) -> str:
        name = f"deberta.encoder.layer.{number}"
        attended = self._attend(state, f"{name}.attention.self")
        if number == self._layers - 1:  # Only the first token is classified.
            state, attended = (self._op("Gather", x, np.array([0])) for x in (state, attended))
        mixed = self._op("Add", self._dense(attended, f"{name}.attention.output.dense"), state)
        state = self._norm(mixed, f"{name}.attention.output")
        wide = self._op("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain=_RUNTIME)
        mixed = self._op("Add", self._dense(wide, f"{name}.output.dense"), state)
        return self._norm(mixed, f"{name}.output")

    def _attend(self, state: str, name: str) -> str:
        """Score content against content, content against position and position against content."""
        query, key, value = (
            self._split(self._dense(state, f"{name}.{part}_proj"))
            for part in ("query", "key", "value")
        )
        content = self._op("MatMul", query, self._op("Transpose", key, perm=[0, 2, 1]))
        ahead = self._against_positions(query, f"{name}.key_proj", self._by_query)
        behind = self._against_positions(key, f"{name}.query_proj", self._by_key)
        scores = self._op("Sum", content, ahead, self._op("Transpose", behind, perm=[0, 2, 1]))
        scale = np.array((3 * self._width / self._heads) ** -0.5, np.float32)
        shares = self._op("Softmax", self._op("Mul", scores, scale), axis=-1)
        joined = self._op("Transpose", self._op("MatMul", shares, value), perm=[1, 0, 2])
        return self._op("Reshape", joined, np.array([-1, self._width]))

    def _against_positions(self, content: str, projection: str, choice: str) -> str:
        weight, bias = self._parameters(projection)
        table = (self._positions @ weight.T + bias).reshape(len(self._positions), self._heads, -1)
        start = self._op("Add", self._nearest, np.array([0]))
        end = self._op("Add", self._farthest, np.array([1]))
        in_use = self._op("Slice", table.transpose(1, 2, 0), start, end, np.array([2]))
        return self._op("GatherElements", self._op("MatMul", content, in_use), choice, axis=2)

    def _split(self, state: str) -> str:
        shape = np.array([-1, self._heads, self._width // self._heads])
        return self._op("Transpose", self._op("Reshape", state, shape), perm=[1, 0, 2])

    def _dense(self, state: str, name: str) -> str:
        if self._exact:
            return self._product(state, name)
        weight, bias = self._parameters(name)
        # With seven bits, the fastest products cannot overflow on any processor.
        steps = np.abs(weight).max(axis=1) / 63
        rounded = np.round(weight / steps[:, None]).astype(np.int8).T
        # A few tokens have huge activations. With one scale for the whole sequence they would
        # flatten all the others, so each token is scaled by its own peak.
        peak = self._op("ReduceMax", self._op("Abs", state), np.array([-1]))
        scaled = self._op("Div", state, peak)
        product = self._op("DynamicQuantizeMatMul", scaled, rounded, steps, domain=_RUNTIME)
        return self._op("Add", self._op("Mul", product, peak), bias)

    def _product(self, state: str, name: str) -> str:
        weight, bias = self._parameters(name)
        return self._op("Add", self._op("MatMul", state, weight.T), bias)

    def _norm(self, state: str, name: str) -> str:
        weight, bias = self._parameters(f"{name}.LayerNorm")
        return self._op("LayerNormalization", state, weight, bias, epsilon=self._epsilon)

    def _normalised_positions(self) -> Weights:
        table = self._read("deberta.encoder.rel_embeddings.weight")
        weight, bias = self._parameters("deberta.encoder.LayerNorm")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        normalised: Weights = (table - table.mean(axis=1, keepdims=True)) / spread * weight + bias
        return normalised

    def _parameters(self, name: str) -> tuple[Weights, Weights]:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name
