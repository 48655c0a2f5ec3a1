"""What a search may vary, and the candidate that each point in that space stands for."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from engine.blocks.dense import Dense
from engine.data.choices import Task
from engine.encoders.features import Rule
from engine.graph.edits import remove, set_block, splice
from engine.graph.frozen import frozen_nodes
from engine.graph.graph import Graph, Link, Node, new_id
from engine.graph.shapes import Network, check_network
from engine.training.plan import Plan
from engine.training.recipe import MAX_EPOCHS, Recipe
from engine.tuning.ensemble import first_member
from engine.tuning.trials import Candidate, FoldCache

WIDTHS = ("units", "filters")
MOST_NEURONS = 2048
# Other activations are there for a purpose, such as a linear bottleneck or a sigmoid gate.
ACTIVATIONS = ("relu", "silu", "leaky_relu", "tanh")

Point = dict[str, Any]
"""Width, epochs, batch size and learning rate are multiples of the user's. The rest are the values themselves."""

MORE_BINS, MOST_BINS = 3, 96
# In multiplications for one row: what feeding it costs, and what a step's update costs for each weight.
ROW_WORK, UPDATE_WORK = 3000, 12


@dataclass(frozen=True)
class Variants:
    """`kept` are the nodes that must not change at all."""

    network: Network
    kept: Collection[str]

    def values(self, *names: str) -> dict[tuple[str, str], Any]:
        """The present value of each such setting that is free, by (node, setting)."""
        nodes = self.network.graph.nodes
        return {
            (key, name): getattr(node.block, name)
            for key, node in self.network.nodes.items()
            if node.block.role == "hidden" and node.block.has_neurons and key not in self.kept
            for name in names
            if hasattr(node.block, name) and name not in nodes[key].locked
            if name != "activation" or getattr(node.block, name) in ACTIVATIONS
        }

    @cached_property
    def depths(self) -> tuple[int, int]:
        """The fewest and the most layers that may be added. Any lock on the last layer keeps the depth too."""
        network, last = self.network, self._last
        [output] = network.graph.with_role("output")
        if output in self.kept or len(network.nodes[last].shape or ()) != 1 or network.graph.nodes[last].locked:
            return 0, 0
        layers = [key for key, node in network.nodes.items() if node.block.role == "hidden" and node.parameters]
        removable = isinstance(network.nodes[last].block, Dense) and last not in self.kept and len(layers) > 1
        return -removable, 2

    def vary(self, point: Mapping[str, Any]) -> Graph:
        """`width` is a factor, `depth` a number of layers to add, and `activation` and `dropout` go to every layer."""
        graph = self.network.graph
        changes: dict[tuple[str, str], Any]
        changes = {place: _scaled(value, point.get("width", 1)) for place, value in self.values(*WIDTHS).items()}
        for name in ("activation", "dropout"):
            changes |= dict.fromkeys(self.values(name) if name in point else (), point.get(name))
        for (key, name), value in changes.items():
            graph = set_block(graph, key, replace(graph.nodes[key].block, **{name: value}))
        last, [output] = self._last, graph.with_role("output")
        if point.get("depth", 0) < 0:
            return remove(graph, [last])
        like = graph.nodes[last].block
        block = like if isinstance(like, Dense) and last not in self.kept else Dense()
        for _layer in range(point.get("depth", 0)):
            added = new_id()
            graph = replace(graph, nodes=graph.nodes | {added: Node(block)})
            graph, last = splice(graph, [Link(last, output)], [added]), added
        return graph

    @property
    def _last(self) -> str:
        return self.network.output.sources[0]


def _scaled(count: int, factor: float) -> int:
    """Multiples of 16 fill the processor's vectors."""
    wanted = min(count * factor, max(count, MOST_NEURONS))
    return count if factor == 1 else round(wanted / 16) * 16 if wanted >= 16 else max(round(wanted), 2)


class Space:
    """`own` is the point of the user's network and settings."""

    def __init__(self, cache: FoldCache) -> None:
        self._cache = cache
        self._plan = plan = cache.plan(0)
        self.dimensions: dict[str, BaseDistribution] = {}
        self.own: Point = {}
        network = plan.network if plan.start else check_network(first_member(plan.graph), plan.context)
        if network.problem() or any(node.locked or node.frozen for node in plan.graph.nodes.values()):
            network = plan.network
        self._variants = Variants(network, _kept_nodes(plan, network))
        self._add_network()
        self._add_training()
        if plan.recipe.recipe == "auto" and plan.schema.task is not Task.AUTOENCODER and not plan.start:
            self._add_encoding()

    def candidate(self, point: Point, seed: int, most_work: float = math.inf) -> Candidate:
        """Epochs are cut short if `work` would be more than `most_work`."""
        own, graph = self._plan.recipe, self._variants.vary(point)
        network = check_network(graph, self._plan.context)
        if network.problem():  # Such as branches that no longer match.
            return self.candidate(point | {"width": 1, "depth": 0}, seed, most_work)
        recipe = msgspec.structs.replace(
            own,
            seed=(own.seed + seed) % 2**31,
            batch_size=max(round(own.batch_size * point.get("batch_size", 1)), 1),
            learning_rate=_rounded(own.learning_rate, point.get("learning_rate", 1)),
            weight_decay=float(f"{point['weight_decay']:.2g}") if "weight_decay" in point else own.weight_decay,
            bins=point.get("bins", own.bins),
        )
        if "epochs" in point:
            affordable = most_work / work_of_epoch(network, recipe)
            epochs = min(max(round(min(own.epochs * point["epochs"], affordable)), 2), MAX_EPOCHS)
            scales = self._plan.settings.patience is None
            patience = math.ceil(own.patience * epochs / own.epochs) if scales else own.patience
            recipe = msgspec.structs.replace(recipe, epochs=epochs, patience=patience)
        return Candidate(graph, recipe, point.get("gain_strength", 0.0), point.get("bin_gain", 1.0))

    def moved(self, point: Point, changes: Point) -> Point:
        """The point with those changes that this space allows."""
        moved = dict(point)
        for name, value in changes.items():
            match self.dimensions.get(name):
                case CategoricalDistribution(choices=choices) if value in choices:
                    moved[name] = value
                case FloatDistribution(low=low, high=high) | IntDistribution(low=low, high=high):
                    moved[name] = min(max(value, low), high)
        return moved

    @property
    def more_bins(self) -> int:
        return min(MORE_BINS * self._plan.recipe.bins, MOST_BINS)

    def _add(self, name: str, dimension: BaseDistribution, own: object) -> None:
        self.dimensions[name] = dimension
        self.own = self.moved(self.own, {name: own})

    def _add_network(self) -> None:
        variants, plan = self._variants, self._plan
        if variants.values(*WIDTHS):
            self._add("width", FloatDistribution(0.25, 4, log=True), 1.0)
        if variants.depths != (0, 0):
            self._add("depth", IntDistribution(*variants.depths), 0)
        if activations := variants.values("activation"):
            own = next(iter(activations.values()))
            self._add("activation", CategoricalDistribution(list(dict.fromkeys([own, *ACTIVATIONS[:2]]))), own)
        if (rates := variants.values("dropout")) and plan.recipe.recipe == "auto":
            self._add("dropout", FloatDistribution(0, 0.5, step=0.05), round(20 * max(rates.values())) / 20)

    def _add_training(self) -> None:
        ranges = {"epochs": (0.1, 8), "batch_size": (0.5, 4), "learning_rate": (0.2, 8)}
        for name, (low, high) in ranges.items():
            if getattr(self._plan.settings, name) is None:
                self._add(name, FloatDistribution(low, high, log=True), 1.0)
        if self._plan.settings.weight_decay is None and self._plan.recipe.weight_decay:
            self._add("weight_decay", FloatDistribution(0.01, 3, log=True), self._plan.recipe.weight_decay)

    def _add_encoding(self) -> None:
        plan, features = self._plan, self._plan.schema.features()
        if not features or not all(plan.network.nodes[key].block.has_neurons for key in plan.fed_by_input):
            return
        if plan.settings.last_fit is not False:
            self._add("gain_strength", FloatDistribution(0, 2.5, step=0.25), 0.0)
        if plan.settings.bins is None and any(feature.rule is Rule.BIN for feature in features):
            self._add("bin_gain", FloatDistribution(0, 2, step=0.25), 1.0)
            # Columns with few values have all the bins that they can use.
            if self._cache.plan(0, self.more_bins).schema != plan.schema:
                self._add("bins", CategoricalDistribution([plan.recipe.bins, self.more_bins]), plan.recipe.bins)


def work_of_epoch(network: Network, recipe: Recipe) -> float:
    """In proportion to the time that an epoch takes on given rows."""
    once = [network.nodes[key] for key in frozen_nodes(network)]
    work = network.work_per_row - sum(node.block.work(node.inputs) for node in once)
    weights = network.parameter_count - sum(node.parameter_count for node in once)
    return ROW_WORK + work + UPDATE_WORK * weights / recipe.batch_size


def _kept_nodes(plan: Plan, network: Network) -> set[str]:
    """Trained and frozen blocks, all that feed them, and an autoencoder's bottleneck, which is the point of it."""
    kept = {
        key
        for key, node in network.graph.nodes.items()
        if node.frozen or (plan.start and key in plan.start.reusable_weights)
    }
    for key in reversed(list(network.nodes)):
        if key in kept:
            kept.update(network.nodes[key].sources)
    layers = [key for key, node in network.nodes.items() if node.block.role == "hidden" and node.block.has_neurons]
    if plan.schema.task is Task.AUTOENCODER and layers:
        kept.add(min(layers, key=lambda key: math.prod(network.nodes[key].shape or ())))
    return kept


def _rounded(own: float, factor: float) -> float:
    return own if factor == 1 else float(f"{own * factor:.2g}")
