"""Sentence networks: BERT encoders whose mean over a text's tokens says what the text means."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.arrays import Array, evenly
from engine.blocks.embedding import Embedding, Position
from engine.blocks.layer_norm import LayerNorm
from engine.blocks.pooling import GlobalAvgPool
from engine.blocks.transformer import Transformer
from engine.language import N_
from engine.pretrained.base import (
    WEIGHTS_FILE,
    File,
    Layer,
    Pretrained,
    Tensors,
    WeightSource,
    side_by_side,
    transposed,
)
from engine.readers.cells.cell_format import Kind

if TYPE_CHECKING:
    from engine.data.dataset import Dataset
    from engine.encoders.base import Encoder, TrainingColumn

TOKENIZER_FILE = "tokenizer.json"
_CHANNELS, _HEADS, _HIDDEN, _PLACES, _EPSILON = 384, 12, 1536, 512, 1e-12
_CREDIT = "Sentence Transformers (N. Reimers, I. Gurevych and contributors), on Microsoft's MiniLM"

_TEXTS_FOR_LANGUAGE = 2000
# These are about a tenth of English words even in titles and messages, and are rare in other languages.
_ENGLISH_WORDS = r"\b(?:the|and|of|to|for|with|you|your|my|it|that|this|is|are|from|have|not|near|at|what|how)\b"
_LEAST_ENGLISH_WORDS, _MOST_FOREIGN_TEXTS = 0.04, 0.05


def _minilm(depth: int, vocabulary: int, padding: int) -> dict[str, Layer]:
    """`padding` is the tokenizer's index for it."""

    def words(tensors: Tensors) -> Array:
        table = tensors("embeddings.word_embeddings.weight")
        table[[0, padding]] = table[[padding, 0]]  # As in `TokenEncoder`.
        return table

    def places(tensors: Tensors) -> Array:
        """Every token is of the first type, so that type's vector is added here."""
        return tensors("embeddings.position_embeddings.weight") + tensors("embeddings.token_type_embeddings.weight")[0]

    encoder = Transformer(_HEADS, _HIDDEN, epsilon=_EPSILON)
    return {
        "words": Layer(Embedding(_CHANNELS, vocabulary), {"table": words}),
        "places": Layer(Position(), {"table": places}),
        "norm": Layer(LayerNorm(_EPSILON), _norm("", "embeddings")),
        **{f"layer{n + 1}": Layer(encoder, _encoder_weights(f"encoder.layer.{n}")) for n in range(depth)},
        "mean": Layer(GlobalAvgPool()),
    }


def _encoder_weights(layer: str) -> dict[str, WeightSource]:
    return {
        "attention.weights": side_by_side(f"{layer}.attention.self", "weight"),
        "attention.bias": side_by_side(f"{layer}.attention.self", "bias"),
        **_linear("attention.output_", f"{layer}.attention.output"),
        **_norm("attention_norm.", f"{layer}.attention.output"),
        **_linear("hidden.", f"{layer}.intermediate"),
        **_linear("dense.", f"{layer}.output"),
        **_norm("dense_norm.", f"{layer}.output"),
    }


def _linear(ours: str, theirs: str) -> dict[str, WeightSource]:
    return {f"{ours}weights": transposed(f"{theirs}.dense.weight"), f"{ours}bias": f"{theirs}.dense.bias"}


def _norm(ours: str, theirs: str) -> dict[str, WeightSource]:
    return {f"{ours}scale": f"{theirs}.LayerNorm.weight", f"{ours}shift": f"{theirs}.LayerNorm.bias"}


def _tokenizers(steps: int, padding: int, columns: Sequence[TrainingColumn], folder: Path) -> tuple[Encoder, ...]:
    """The columns follow each other in one sequence. `steps` is the length that the network was trained for."""
    from engine.encoders.tokenizer import TokenEncoder, packed

    tokenizer, steps = packed((folder / TOKENIZER_FILE).read_bytes()), min(steps, _PLACES // len(columns))
    return tuple(TokenEncoder(each.column.name, tokenizer, steps, padding) for each in columns)


def _is_english(dataset: Dataset) -> bool:
    """Whether English's commonest words are there, and few texts have letters that it lacks."""
    import polars as pl

    rows = evenly(dataset.split.training, _TEXTS_FOR_LANGUAGE)
    texts = pl.concat([dataset.table.column(name, rows) for name in dataset.text_inputs]).drop_nulls()
    texts = texts.str.slice(0, 1000).str.to_lowercase()
    english, words = (int(texts.str.count_matches(pattern).sum()) for pattern in (_ENGLISH_WORDS, r"\p{L}+"))
    foreign = texts.str.contains(r"[\p{L}--[a-z]]").sum()
    return english >= _LEAST_ENGLISH_WORDS * words and foreign <= _MOST_FOREIGN_TEXTS * len(texts)


ENGLISH = Pretrained(
    name="minilm-english",
    title="MiniLM English",
    help=N_("Knows what English sentences mean, so it learns from few examples."),
    kind=Kind.TEXT,
    repo="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    files=(
        File(TOKENIZER_FILE, 466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
        File(WEIGHTS_FILE, 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
    ),
    licence="Apache 2.0",
    credit=_CREDIT,
    layers=partial(_minilm, 6, 30_522, 0),
    encoders=partial(_tokenizers, 256, 0),
    suits=_is_english,
)

MULTILINGUAL = Pretrained(
    name="minilm-multilingual",
    title="MiniLM Multilingual",
    help=N_("Knows what sentences mean in over 50 languages, so it learns from few examples."),
    kind=Kind.TEXT,
    repo="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files=(
        File(TOKENIZER_FILE, 9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
        File(WEIGHTS_FILE, 470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
    ),
    licence="Apache 2.0",
    credit=_CREDIT,
    layers=partial(_minilm, 12, 250_037, 1),
    encoders=partial(_tokenizers, 128, 1),
    suits=lambda dataset: True,
)
