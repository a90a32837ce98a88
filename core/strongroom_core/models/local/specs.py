"""Describes each local model as data."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

HUB = "https://huggingface.co"


class ModelFile(NamedTuple):
    hub_path: str
    size: int
    sha256: str

    @property
    def name(self) -> str:
        return self.hub_path.rpartition("/")[2]


@dataclass(frozen=True, kw_only=True)
class Model:
    """Files that are known by their SHA-256."""

    id: str  # Its name on the hub, if it is there.
    revision: str = "main"

    @property
    def files(self) -> tuple[ModelFile, ...]:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def url(self) -> str:
        return f"{HUB}/{self.id}/resolve/{self.revision}"


@dataclass(frozen=True, kw_only=True)
class ModelSpec(Model):
    """All that is needed to install and run one ONNX model."""

    task: Literal["embedding"]
    title: str  # What a sentence for the user calls it.
    weights: ModelFile
    tokenizer: ModelFile
    bundle_folder: str = ""  # Where an installed program has it among its resources, if it does.
    licence: str  # An SPDX identifier.
    languages: tuple[str, ...]  # ISO 639-1 codes.
    max_tokens: int
    inputs: tuple[Literal["input_ids", "attention_mask", "token_type_ids"], ...] = ()
    pooling: Literal["mean", "cls"] = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""

    @property
    def files(self) -> tuple[ModelFile, ...]:
        return self.weights, self.tokenizer

    @property
    def download(self) -> Model:
        """What the hub has of it."""
        return self


@dataclass(frozen=True, kw_only=True)
class Checkpoint(Model):
    """A model as its makers published it, which must be converted before it can run."""

    weights: ModelFile
    tokenizer: ModelFile | None = None
    licence: str

    @property
    def files(self) -> tuple[ModelFile, ...]:
        return (self.weights, self.tokenizer) if self.tokenizer else (self.weights,)


@dataclass(frozen=True, kw_only=True)
class ConvertedSpec(ModelSpec):
    """An embedder that is converted from a checkpoint, with its word embeddings kept apart."""

    embeddings: ModelFile
    checkpoint: Checkpoint

    @property
    def files(self) -> tuple[ModelFile, ...]:
        return self.weights, self.tokenizer, self.embeddings

    @property
    def download(self) -> Model:
        return self.checkpoint


@dataclass(frozen=True, kw_only=True)
class CheckerSpec(Model):
    """Two classifiers, converted from checkpoints, that share word embeddings and a tokenizer."""

    support: ModelFile
    contradiction: ModelFile
    embeddings: ModelFile
    tokenizer: ModelFile
    bundle_folder: str
    languages: tuple[str, ...]

    @property
    def files(self) -> tuple[ModelFile, ...]:
        return self.support, self.contradiction, self.embeddings, self.tokenizer


BUILTIN_EMBEDDER = ModelSpec(
    id="Xenova/all-MiniLM-L6-v2",
    task="embedding",
    title="the English model",
    weights=ModelFile(
        "onnx/model_quantized.onnx",
        22_972_370,
        "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    ),
    tokenizer=ModelFile(
        "tokenizer.json",
        711_661,
        "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    ),
    bundle_folder="model",
    licence="Apache-2.0",
    languages=("en",),
    max_tokens=256,
    inputs=("input_ids", "attention_mask", "token_type_ids"),
)

_MULTILINGUAL_ID = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MULTILINGUAL_LANGUAGES = """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka
ko ku lt lv mk mn mr ms my nb nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"""
MULTILINGUAL_EMBEDDER = ConvertedSpec(
    id=_MULTILINGUAL_ID,
    task="embedding",
    title="the multilingual model",
    checkpoint=Checkpoint(
        id=_MULTILINGUAL_ID,
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        weights=ModelFile(
            "model.safetensors",
            470_641_600,
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
        tokenizer=ModelFile(
            "tokenizer.json",
            9_081_518,
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        ),
        licence="Apache-2.0",
    ),
    weights=ModelFile(
        "encoder.onnx",
        22_065_277,
        "7594207dc77ae04e06fb3096a7f30182c470e3e4d1bd48f0c9bd43cb327e9fac",
    ),
    tokenizer=ModelFile(
        "vocabulary.tsv",
        5_329_550,
        "dd1c9d54195a38be0528ea84b8d9707fa27a20fb8ca4a1c183158caeeb14069f",
    ),
    embeddings=ModelFile(
        "embeddings.bin",
        57_546_936,
        "9b98e54ecec38a378a2176ad935013ce16054f135e66c3f49061304bc19540fa",
    ),
    licence="Apache-2.0",
    languages=tuple(_MULTILINGUAL_LANGUAGES.split()),
    max_tokens=128,
)
# By the value of embedding.provider that chooses each.
EMBEDDERS = {"builtin": BUILTIN_EMBEDDER, "multilingual": MULTILINGUAL_EMBEDDER}

# The first label of each is the one that is used: entailment here, and contradiction below.
SUPPORT_CHECKPOINT = Checkpoint(
    id="MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33",
    revision="262ae02f29173eec1c250f90804dc7edc677dcff",
    weights=ModelFile(
        "model.safetensors",
        141_685_964,
        "56b89067a4e60362f498f39b7067020911618fad37d64fa23a5f959a04fd4080",
    ),
    tokenizer=ModelFile(
        "tokenizer.json",
        8_656_646,
        "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
    ),
    licence="MIT",
)
CONTRADICTION_CHECKPOINT = Checkpoint(
    id="cross-encoder/nli-deberta-v3-xsmall",
    revision="a150876415327c80daeff35ca6f68f5ed8cf5c24",
    weights=ModelFile(
        "model.safetensors",
        283_353_172,
        "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
    ),
    licence="Apache-2.0",
)
CHECKPOINTS = SUPPORT_CHECKPOINT, CONTRADICTION_CHECKPOINT

# What `conversion` makes of the checkpoints.
CHECKER = CheckerSpec(
    id="deberta-v3-xsmall-checker",
    support=ModelFile(
        "support.onnx",
        23_566_772,
        "94a129ac0864986899660dfc881dc5431aa49f761838bc866f06192e71015ef1",
    ),
    contradiction=ModelFile(
        "contradiction.onnx",
        23_567_544,
        "0d121de1564cb8ae0757c178cb3c8eb13a975ab7dce895fa5f7b1ac9b4b3a1c4",
    ),
    embeddings=ModelFile(
        "embeddings.bin",
        31_208_544,
        "43c44dd0e1af9adf84e1bd7ff490073c6fdb3e5bf4e07c238fda7578f299be83",
    ),
    tokenizer=ModelFile(
        "tokenizer.json",
        4_558_261,
        "656366d1b9c05170e11177918185c624d1231775a3d4d3e446629fd08d8776ca",
    ),
    bundle_folder="checker",
    languages=("en",),
)
