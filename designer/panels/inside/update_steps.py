"""The steps of one update, each with its words and its arithmetic."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from designer.widgets.teaching.diagram import neuron_name
from designer.widgets.teaching.drawing import number
from engine.language import _
from engine.teaching.descent import Update, Weight
from engine.teaching.neuron import Neuron, slope_at

DIGITS = 4
MOST_TERMS, TERMS_IN_A_LINE = 8, 2
"""A longer sum is shown by its total."""
LOSS_FORMULAS = {"mse": "(y − Y)²", "mae": "|y − Y|", "tweedie": "4·(√y − √Y)² / √y"}


class Phase(Enum):
    FORWARD = auto()
    ERROR = auto()
    BACKWARD = auto()
    CHANGE = auto()


class Step(NamedTuple):
    phase: Phase
    block: str
    title: str
    words: str
    formulas: list[str]


def steps_of(update: Update, chosen: Weight) -> list[Step]:
    """In each layer one neuron is worked out: the one at an end of the chosen link, or else the first."""
    first, *later = update.scene.layers
    source = update.scene.layers[chosen.neuron.block].sources[0]
    units = {source: max(chosen.term - 1, 0), chosen.neuron.block: chosen.neuron.unit}
    neurons = [Neuron(key, units.get(key, 0)) for key in later]
    words = _(
        "The input neurons take the row's values, after any scaling. Click a link to choose the weight to follow, "
        "or a neuron for its bias. Then press Next."
    )
    return [
        Step(Phase.FORWARD, first, _("The row comes in"), words, []),
        *(_forward(update, neuron) for neuron in neurons),
        _error(update, later[-1]),
        *(_backward(update, neuron) for neuron in reversed(neurons)),
        _change(update, chosen),
    ]


def _forward(update: Update, neuron: Neuron) -> Step:
    scene, layer = update.scene, update.scene.layers[neuron.block]
    own, inputs = scene.model.weights[layer.key], scene.outputs[layer.sources[0]]
    bias, weights = float(own["bias"][neuron.unit]), own["weights"][:, neuron.unit]
    weighted = float(inputs @ weights)
    total = _result(_shown(bias) + _shown(weighted), bias + weighted)
    words = _("Each neuron weighs what arrives, adds its bias and applies its activation. For {neuron}:")
    formulas = [
        _sum_of_products("Σ wi·xi", weights, inputs),
        f"z = w0 + Σ wi·xi = {_text(bias)} + {_term(weighted)} {total}",
        f"y = {layer.activation}(z) ≈ {_text(scene.outputs[layer.key][neuron.unit])}",
    ]
    title = _("Forward through {layer}").format(layer=layer.title)
    return Step(Phase.FORWARD, layer.key, title, words.format(neuron=neuron_name(layer, neuron.unit)), formulas)


def _error(update: Update, block: str) -> Step:
    outputs, wanted = update.scene.outputs[block], update.wanted
    count, unit = len(wanted), int(wanted.argmax())
    if update.loss != "cross_entropy":
        formula = LOSS_FORMULAS[update.loss]
        formula = formula if count == 1 else f"Σ {formula.replace(' / ', '/')} / {count}"
    elif count == 1:
        formula = "−ln(y)" if wanted[0] else "−ln(1 − y)"
    else:
        formula = "−Σ Y·ln(y)" if update.scene.layers[block].activation == "softmax" else "−Σ ln(1 − |y − Y|)"
    words = _("The answer y is compared with the true Y by the loss, {loss}. For {neuron}:")
    words = words.format(loss=update.loss, neuron=neuron_name(update.scene.layers[block], unit))
    formulas = [f"y = {_text(outputs[unit])},  Y = {_text(wanted[unit])}", f"E = {formula} ≈ {_text(update.error)}"]
    return Step(Phase.ERROR, block, _("The error is measured"), words, formulas)


def _backward(update: Update, neuron: Neuron) -> Step:
    scene, layer = update.scene, update.scene.layers[neuron.block]
    delta, output = update.deltas(layer.key)[neuron.unit], scene.outputs[layer.key][neuron.unit]
    following = next((key for key, each in scene.layers.items() if layer.key in each.sources), None)
    if following is None:
        words = _("δ says how fast the error grows with a neuron's sum z. For {neuron}:")
        formulas = [f"δ = ∂E / ∂z = {_text(delta)}"]
        if update.loss == "cross_entropy":
            wanted = update.wanted[neuron.unit]
            miss = _result(_shown(output) - _shown(wanted), delta)
            formulas = [f"δ = ∂E / ∂z = y − Y = {_text(output)} − {_term(wanted)} {miss}"]
    else:
        words = _("Each δ flows back along the links, times their weights, and then through the slope. For {neuron}:")
        weights, deltas = scene.model.weights[following]["weights"][neuron.unit], update.deltas(following)
        formulas = [_sum_of_products("Σ wj·δj", weights, deltas), f"δ = ∂E / ∂z = {_text(delta)}"]
        if layer.activation != "softmax":  # Its neurons have no slopes of their own.
            slope, arriving = slope_at(scene.model, scene.outputs, neuron), float(weights @ deltas)
            formulas[1] = f"δ = a′(z)·Σ wj·δj = {_product(slope, arriving, delta)}"
    title = _("Back through {layer}").format(layer=layer.title)
    return Step(Phase.BACKWARD, layer.key, title, words.format(neuron=neuron_name(layer, neuron.unit)), formulas)


def _change(update: Update, chosen: Weight) -> Step:
    scene, (block, unit) = update.scene, chosen.neuron
    arriving = scene.outputs[scene.layers[block].sources[0]][chosen.term - 1] if chosen.term else 1.0
    old, gradient, new = map(chosen.within, (scene.model.weights, update.gradients, update.after.weights))
    words = _(
        "A weight's gradient is its neuron's δ times its input x, and it takes a step against that gradient. "
        "When all weights do, this row's error goes from {before} to {after}."
    )
    result = _result(_shown(old) - update.rate * _shown(gradient), new)
    formulas = [
        f"∂E / ∂w = δ·x = {_product(update.deltas(block)[unit], arriving, gradient)}",
        _("new w = w − rate × gradient"),
        f"{_text(old)} − {number(update.rate)} × {_term(gradient)} {result}",
    ]
    words = words.format(before=_text(update.error), after=_text(update.error_after))
    return Step(Phase.CHANGE, block, _("The weight changes"), words, formulas)


def _sum_of_products(name: str, weights: np.ndarray, values: np.ndarray) -> str:
    total = float(weights @ values)
    if len(weights) > MOST_TERMS:
        return f"{name} = {_text(total)}"
    pairs = list(zip(weights.tolist(), values.tolist(), strict=True))
    products = [f"{_term(weight)} × {_term(value)}" for weight, value in pairs]
    starts = range(0, len(products), TERMS_IN_A_LINE)
    terms = "\n\u00a0\u00a0\u00a0\u00a0+ ".join(
        " + ".join(products[start : start + TERMS_IN_A_LINE]) for start in starts
    )
    return f"{name} = {terms} {_result(sum(_shown(weight) * _shown(value) for weight, value in pairs), total)}"


def _product(first: float, second: float, product: float) -> str:
    return f"{_text(first)} × {_term(second)} {_result(_shown(first) * _shown(second), product)}"


def _result(by_hand: float, engines: float) -> str:
    """The engine's number, with ≈ where the rounded numbers before it give another last digit."""
    return f"{'=' if _text(by_hand) == _text(engines) else '≈'} {_text(engines)}"


def _shown(value: float) -> float:
    return round(float(value), DIGITS)


def _text(value: float) -> str:
    return number(float(value), DIGITS)


def _term(value: float) -> str:
    return f"({_text(value)})" if _shown(value) < 0 else _text(value)
