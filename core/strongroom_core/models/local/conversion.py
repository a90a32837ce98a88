"""Makes the files of the checker and the multilingual embedder from their published checkpoints.

The bytes are the same on every computer: no step sums floats, whose order a processor may choose.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.storage.files import replacing
from strongroom_core.models.local.bert import encoder_graph
from strongroom_core.models.local.deberta import classifier_graph
from strongroom_core.models.local.install import create_folder, find_file
from strongroom_core.models.local.layers import Weights
from strongroom_core.models.local.specs import (
    CHECKER,
    CHECKPOINTS,
    Checkpoint,
    ConvertedSpec,
    ModelFile,
)
from strongroom_core.models.local.unigram import pack_vocabulary
from strongroom_core.models.local.word_embeddings import pack_embeddings

_NUMBER_TYPES = {"F16": "<f2", "F32": "<f4", "I64": "<i8"}


def convert_checker(origin: Path, target: Path) -> None:
    """Writes the checker into `target`. `origin` holds a folder for each checkpoint."""
    sources = [
        find_file(checkpoint, _folder_of(checkpoint, origin), file)
        for checkpoint in CHECKPOINTS
        for file in checkpoint.files
    ]
    _write(dict(_checker_files(*sources)), target)


def convert_embedder(spec: ConvertedSpec, origin: Path, target: Path) -> None:
    """Writes the embedder into `target`. `origin` holds its checkpoint."""
    try:
        sources = [find_file(spec.checkpoint, origin, file) for file in spec.checkpoint.files]
    except NotFoundError:
        names = (", ".join(file.name for file in each.files) for each in (spec, spec.checkpoint))
        raise NotFoundError(
            f"{origin} does not hold {spec.title}. Give the folder with {next(names)}, "
            f"or one with these files of {spec.id}: {next(names)}."
        ) from None
    _write(dict(zip(spec.files, embedder_files(*sources), strict=True)), target)


def embedder_files(checkpoint: Path, tokenizer: Path) -> tuple[bytes, bytes, bytes]:
    """The graph, the vocabulary and the word embeddings."""
    vocabulary = pack_vocabulary(json.loads(tokenizer.read_bytes())["model"]["vocab"])
    weights = _read_safetensors(checkpoint)
    embeddings = pack_embeddings(weights["embeddings.word_embeddings.weight"])
    return encoder_graph(weights), vocabulary, embeddings


def _write(converted: dict[ModelFile, bytes], target: Path) -> None:
    for file, content in converted.items():
        if (digest := hashlib.sha256(content).hexdigest()) != file.sha256:
            raise StrongroomError(
                f"The conversion gave a {file.name} of {len(content)} bytes with the SHA-256 "
                f"{digest}, which is not the expected file. Nothing was installed."
            )
    create_folder(target)
    for file, content in converted.items():
        with replacing(target / file.name) as draft:
            draft.write_bytes(content)


def _folder_of(checkpoint: Checkpoint, origin: Path) -> Path:
    cached = f"models--{checkpoint.id.replace('/', '--')}"
    for name in (checkpoint.name, checkpoint.id, cached):
        if (origin / name).is_dir():
            return origin / name
    raise NotFoundError(
        f"{origin} has no {CHECKER.support.name} and no folder {checkpoint.name}. Give the folder "
        f"that holds {', '.join(file.name for file in CHECKER.files)}, or one that holds a folder "
        f"for each of {' and '.join(each.id for each in CHECKPOINTS)}."
    )


def _checker_files(
    support: Path, tokenizer: Path, contradiction: Path
) -> Iterator[tuple[ModelFile, bytes]]:
    yield CHECKER.contradiction, classifier_graph(_read_safetensors(contradiction))
    weights = _read_safetensors(support)
    yield CHECKER.support, classifier_graph(weights)
    # The two tables differ by less than they lose in rounding, so one serves both.
    yield CHECKER.embeddings, pack_embeddings(weights["deberta.embeddings.word_embeddings.weight"])
    yield CHECKER.tokenizer, _without_special_tokens(tokenizer)


def _read_safetensors(file: Path) -> Weights:
    content = memoryview(file.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    header, data = json.loads(bytes(content[8:start])), content[start:]
    del header["__metadata__"]
    return {
        name: np.frombuffer(
            data[slice(*tensor["data_offsets"])], _NUMBER_TYPES[tensor["dtype"]]
        ).reshape(tensor["shape"])
        for name, tensor in header.items()
    }


def _without_special_tokens(file: Path) -> bytes:
    """Returns the tokenizer, changed so that no text, not even "[SEP]", gives a special token."""
    tokenizer = json.loads(file.read_bytes())
    special = {token["content"] for token in tokenizer["added_tokens"]}
    for entry in tokenizer["model"]["vocab"]:
        if entry[0] in special:
            # Text has lost its spaces by the time that it is matched against the vocabulary.
            entry[0] = f" {entry[0]}"
    tokenizer |= {"added_tokens": [], "post_processor": None}
    return json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":")).encode()
