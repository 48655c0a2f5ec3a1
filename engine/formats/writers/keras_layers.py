"""Translates a description into Keras's own layers and operations. A term's form is the `Call` that makes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from engine.blocks.primitives import Margins, Pair, Weights
from engine.blocks.sliding import Slide
from engine.compute.activations import LEAK, ActivationName
from engine.compute.arrays import Floats
from engine.data.features import Shape
from engine.formats.keras_layout import snake_case
from engine.formats.writers.terms import Dtype, Function, Operand, Summary, Term, Writer, window_places

LAYERS = "keras.layers"
_NUMPY, _CORE = "keras.src.ops.numpy", "keras.src.ops.core"


@dataclass(frozen=True, eq=False)
class Call:
    """A layer or an operation, and what it is applied to: terms, lists of terms, and plain values."""

    kind: str
    name: str
    arguments: Sequence[Any]
    config: dict[str, Any] = field(default_factory=dict)
    weights: Sequence[Floats] = ()
    module: str = LAYERS

    @property
    def sources(self) -> list[Term]:
        flat = (
            each for argument in self.arguments for each in (argument if isinstance(argument, list) else [argument])
        )
        return [each for each in flat if isinstance(each, Term)]


class KerasWriter(Writer):
    """Uses a layer wherever Keras has one, so that the model reads and trains like one written by hand."""

    def activate(self, x: Term, name: ActivationName) -> Term:
        if name == "leaky_relu":
            return Term(self, x.shape, self._layer("LeakyReLU", x, negative_slope=LEAK))
        if name == "sign":
            # Exactly zero, but with a slope of one: the straight-through estimate that we train with.
            through = x - Term(self, x.shape, replace(self._operation("StopGradient", x), module=_CORE))
            return Term(self, x.shape, self._operation("Sign", x)) + through
        assert x.form.kind in ("Dense", "Conv2D"), "only neurons have an activation"
        return replace(x, form=replace(x.form, config=x.form.config | {"activation": name}))

    def rescale(self, x: Term, gain: ArrayLike, shift: ArrayLike) -> Term:
        if np.all(np.equal(gain, 1)) and not np.any(shift):
            return x
        scale, offset = (np.squeeze(numbers).tolist() for numbers in (gain, shift))
        return Term(self, x.shape, self._layer("Rescaling", x, scale=scale, offset=offset))

    def add(self, x: Term, other: Term) -> Term:
        return Term(self, x.shape, self._layer("Add", [x, other]))

    def multiply(self, x: Term, other: Term) -> Term:
        return Term(self, x.shape, self._layer("Multiply", [x, other]))

    def normalise(self, x: Term, weights: Weights, momentum: float, epsilon: float) -> Term:
        arrays = [weights[name] for name in ("scale", "shift", "mean", "variance")]
        return Term(self, x.shape, self._layer("BatchNormalization", x, arrays, momentum=momentum, epsilon=epsilon))

    def disturb(self, x: Term, way: Literal["dropout", "noise"], amount: float) -> Term:
        if way == "dropout":
            return Term(self, x.shape, self._layer("Dropout", x, rate=amount))
        # Keras takes no deviation above 1, so stronger noise is added to a smaller copy.
        size = max(amount, 1.0)
        noisy = self._layer("GaussianNoise", self.rescale(x, 1 / size, 0.0), stddev=amount / size)
        return self.rescale(Term(self, x.shape, noisy), size, 0.0)

    def _layer(self, kind: str, x: Term | list[Term], weights: Sequence[Floats] = (), **config: Any) -> Call:
        if weights:
            config["trainable"] = self.learns
        name = self.stage if weights else f"{self.stage}_{snake_case(kind)}"
        return Call(kind, self.fresh(name), [x], config, weights)

    def _operation(self, kind: str, *arguments: Any, **config: Any) -> Call:
        return Call(kind, self.fresh(f"{self.stage}_{snake_case(kind)}"), arguments, config, module=_NUMPY)

    def _take(self, x: Term, places: ArrayLike, axis: int) -> Term:
        shape = (*x.shape[:axis], *np.shape(places), *x.shape[axis + 1 :])
        indices = {"class_name": "__numpy__", "config": {"value": np.asarray(places).tolist(), "dtype": "int32"}}
        return Term(self, shape, self._operation("Take", x, indices, axis=axis + 1))

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> Call:
        return self._operation(function.title(), *operands)

    def _summarise(self, x: Term, summary: Summary) -> Call:
        return self._operation(summary.title(), x, axis=-1, keepdims=True)

    def _reshape(self, x: Term, shape: Shape) -> Call:
        return self._layer("Flatten", x) if len(shape) == 1 else self._layer("Reshape", x, target_shape=shape)

    def _linear(self, x: Term, matrix: Floats, bias: Floats) -> Call:
        return self._layer("Dense", x, [matrix, bias], units=len(bias))

    def _concatenate(self, parts: Sequence[Term]) -> Call:
        return self._layer("Concatenate", list(parts), axis=-1)

    def _pad(self, x: Term, margins: Margins, fill: str) -> Call:
        if fill == "zeros":
            return self._layer("ZeroPadding2D", x, padding=margins, data_format="channels_last")
        for axis in (0, 1):
            x = self._take(x, np.pad(np.arange(x.shape[axis]), margins[axis], "edge"), axis)
        return x.form

    def _convolve(self, x: Term, filters: Floats, bias: Floats, stride: Pair) -> Call:
        size, padding = filters.shape[:2], "valid"
        if x.form.kind == "ZeroPadding2D":
            [bare] = x.form.sources
            # Windows are square, or one row high on a sequence.
            shape = bare.shape if size[0] > 1 else bare.shape[1:]
            if Slide(shape, size[1], stride[1], padded=True).margins == x.form.config["padding"]:
                x, padding = bare, "same"
        config = {"kernel_size": size, "strides": stride, "padding": padding, "data_format": "channels_last"}
        return self._layer("Conv2D", x, [filters, bias], filters=len(bias), **config)

    def _pool(self, x: Term, summary: str, size: Pair, stride: Pair) -> Call:
        if summary == "median":
            down, across = (window_places(x, axis, size, stride) for axis in (0, 1))
            return self._operation("Median", self._take(self._take(x, across, 1), down, 0), axis=[2, 4])
        kind = "MaxPooling2D" if summary == "max" else "AveragePooling2D"
        return self._layer(kind, x, pool_size=size, strides=stride, data_format="channels_last")

    def _repeat(self, x: Term, times: Pair) -> Call:
        return self._layer("UpSampling2D", x, size=times, data_format="channels_last")
