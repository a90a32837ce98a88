"""A checkpoint laid out as the multilingual model's, with two small layers of random weights."""

import hashlib
import json
import math
from dataclasses import replace

import numpy as np

from strongroom_core.models.local.conversion import embedder_files
from strongroom_core.models.local.layers import WIDTH
from strongroom_core.models.local.specs import MULTILINGUAL_EMBEDDER

LAYERS, HEADS = 2, 12
PIECES = [
    *((special, 0.0) for special in ("<s>", "<pad>", "</s>", "<unk>")),
    *((f"▁{word}", -5.0) for word in ("valve", "pump", "клапан", "un")),
    *((piece, -6.0) for piece in ("▁", "s", "seal", "ed", "阀门")),
    *((piece, -9.0) for piece in ("▁unse", "aled", "<", "/", ">")),
]


def random_weights():
    random = np.random.default_rng(0)
    shapes = {
        "embeddings.word_embeddings.weight": (16_384, WIDTH),
        "embeddings.position_embeddings.weight": (512, WIDTH),
        "embeddings.token_type_embeddings.weight": (2, WIDTH),
    }
    layers = {"embeddings.LayerNorm": (WIDTH,)}
    for number in range(LAYERS):
        parts = {
            **{f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")},
            "attention.output.dense": (WIDTH, WIDTH),
            "attention.output.LayerNorm": (WIDTH,),
            "intermediate.dense": (64, WIDTH),
            "output.dense": (WIDTH, 64),
            "output.LayerNorm": (WIDTH,),
        }
        layers |= {f"encoder.layer.{number}.{name}": shape for name, shape in parts.items()}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return {
        name: random.standard_normal(shape, np.float32) / 16 + name.endswith("LayerNorm.weight")
        for name, shape in shapes.items()
    }


def write_checkpoint(folder, weights):
    """Returns the spec that expects these files."""
    header, end = {"__metadata__": {}}, 0
    for name, values in weights.items():
        offsets = [end, end := end + values.nbytes]
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": offsets}
    listed = json.dumps(header).encode()
    parts = [len(listed).to_bytes(8, "little"), listed, *weights.values()]
    (model := folder / "model.safetensors").write_bytes(b"".join(parts))
    (tokenizer := folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": PIECES}}))
    real = MULTILINGUAL_EMBEDDER
    checkpoint = _expecting(
        real.checkpoint, weights=model.read_bytes(), tokenizer=tokenizer.read_bytes()
    )
    graph, vocabulary, embeddings = embedder_files(model, tokenizer)
    spec = _expecting(real, weights=graph, tokenizer=vocabulary, embeddings=embeddings)
    return replace(spec, checkpoint=checkpoint)


def _expecting(spec, **contents):
    files = {
        name: getattr(spec, name)._replace(size=len(data), sha256=hashlib.sha256(data).hexdigest())
        for name, data in contents.items()
    }
    return replace(spec, **files)


def reference_vector(weights, tokens):
    """BERT and mean pooling, with nothing quantised."""

    def dense(name, values):
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalise(name, values):
        standard = (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def output(name, values, residual):
        return normalise(name, dense(f"{name}.dense", values) + residual)

    hidden = normalise(
        "embeddings",
        weights["embeddings.word_embeddings.weight"][tokens]
        + weights["embeddings.position_embeddings.weight"][: len(tokens)]
        + weights["embeddings.token_type_embeddings.weight"][0],
    )
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        queries, keys, values = (
            dense(f"{layer}.attention.self.{part}", hidden).reshape(len(tokens), HEADS, -1)
            for part in ("query", "key", "value")
        )
        scores = np.exp(np.einsum("qhd,khd->hqk", queries, keys) / math.sqrt(WIDTH / HEADS))
        attended = np.einsum("hqk,khd->qhd", scores / scores.sum(2, keepdims=True), values)
        hidden = output(f"{layer}.attention.output", attended.reshape(-1, WIDTH), hidden)
        inner = dense(f"{layer}.intermediate.dense", hidden)
        gelu = inner * (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        hidden = output(f"{layer}.output", gelu, hidden)
    return hidden.mean(0) / np.linalg.norm(hidden.mean(0))
