"""Works out every block's shape, parameter count and fault, with no need of weights or rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from engine.arrays import Shape
from engine.blocks.base import Block, Context, Fix, Parameter, ShapeFault, shape_text
from engine.blocks.input import Input
from engine.blocks.unknown import Unknown
from engine.errors import UserError
from engine.graph.graph import Graph
from engine.language import _

MAX_VALUES = 2**24
"""The most values that one block may put out for one row."""
MAX_PARAMETERS = 250_000_000


@dataclass(frozen=True)
class Fault:
    message: str
    fix: Fix | None = None


@dataclass(frozen=True)
class CheckedNode:
    """`block` has its automatic settings filled in. `shape` is None while it cannot be known."""

    block: Block
    sources: tuple[str, ...]
    inputs: tuple[Shape, ...] = ()
    shape: Shape | None = None
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    fault: Fault | None = None

    @property
    def parameter_count(self) -> int:
        return sum(math.prod(parameter.shape) for parameter in self.parameters.values())


@dataclass(frozen=True)
class Network:
    """A graph with its shapes. `nodes` lists each block after its sources, so Output last."""

    graph: Graph
    nodes: Mapping[str, CheckedNode]

    @property
    def parameter_count(self) -> int:
        return sum(node.parameter_count for node in self.nodes.values())

    @cached_property
    def work_per_row(self) -> int:
        """About how many multiplications the forward pass takes for one row."""
        return sum(node.block.work(node.inputs) for node in self.nodes.values() if node.inputs and node.shape)

    @cached_property
    def inputs(self) -> dict[str, CheckedNode]:
        return {key: node for key, node in self.nodes.items() if node.block.role == "input"}

    @property
    def input(self) -> CheckedNode:
        """The first Input, which in most networks is the only one."""
        return next(iter(self.inputs.values()))

    @property
    def output(self) -> CheckedNode:
        return self.nodes[self.graph.with_role("output")[0]]

    def problem(self) -> str | None:
        """The first reason why this network cannot train, if there is one."""
        if not self.inputs:
            return _("A network needs an Input block.")
        if len(self.graph.with_role("output")) != 1:
            return _("A network needs exactly one Output block.")
        for node in self.nodes.values():
            if node.fault:
                advice = f" {node.fault.fix.label}." if node.fault.fix else ""
                return f"{node.block.name}: {node.fault.message}{advice}"
        if self.parameter_count > MAX_PARAMETERS:
            message = _("The network has {count:,} weights, and the limit is {limit:,}. Make its layers smaller.")
            return message.format(count=self.parameter_count, limit=MAX_PARAMETERS)
        return None

    def require_whole(self) -> None:
        if problem := self.problem():
            raise UserError(problem)


def check_network(graph: Graph, context: Context | None) -> Network:
    """Without a context, which needs data, only the shapes that do not depend on it are known."""
    sources: dict[str, list[str]] = {key: [] for key in graph.nodes}
    for link in graph.links:
        sources[link.target].append(link.source)
    feeding = {link.source for link in graph.links}
    nodes: dict[str, CheckedNode] = {}
    input_shapes, has_default_input = iter(context.input_shapes if context else ()), False
    for key in graph.in_order():
        block = graph.nodes[key].block.fitted(context)
        arriving = [nodes[source].shape if source in nodes else None for source in sources[key]]
        fault = _wiring_fault(block, len(arriving), key in feeding)
        if any(source not in nodes for source in sources[key]):
            fault = Fault(_("The wires form a loop here."))
        if isinstance(block, Input):
            arriving = [next(input_shapes, None)]
            if not block.columns and has_default_input:
                fault = fault or Fault(_("Choose its columns. Only one Input can take all the remaining ones."))
            elif context and arriving == [None]:
                fault = fault or Fault(_("The data has no columns for it."))
            has_default_input |= not block.columns
        nodes[key] = _check_node(block, tuple(sources[key]), arriving, fault)
    return Network(graph, nodes)


def _wiring_fault(block: Block, wires_in: int, feeds: bool) -> Fault | None:
    if isinstance(block, Unknown):
        return Fault(f"{block.layer}: {block.reason}")
    if block.role == "input" and wires_in:
        return Fault(_("Nothing can lead into Input."))
    if block.role == "output" and feeds:
        return Fault(_("Nothing can follow Output."))
    if block.merges and wires_in < 2:
        return Fault(_("Connect two or more blocks to its left port."))
    if block.role != "input" and wires_in == 0:
        return Fault(_("Connect a block to its left port."))
    if not block.merges and wires_in > 1:
        return Fault(_("It takes one wire. Join the branches with a merge block."))
    if block.role != "output" and not feeds:
        return Fault(_("Connect its right port to the next block."))
    return None


def _check_node(
    block: Block, sources: tuple[str, ...], arriving: list[Shape | None], fault: Fault | None
) -> CheckedNode:
    inputs = tuple(shape for shape in arriving if shape is not None)
    if not arriving or len(inputs) < len(arriving):
        return CheckedNode(block, sources, shape=block.shape_alone(), fault=fault)
    try:
        shape = block.output_shape(inputs)
    except ShapeFault as error:
        return CheckedNode(block, sources, inputs, fault=fault or Fault(str(error), error.fix))
    if math.prod(shape) > MAX_VALUES:
        message = _("It would put out {shape} values for each row, and the limit is {limit:,}.")
        fault = fault or Fault(message.format(shape=shape_text(shape), limit=MAX_VALUES))
        return CheckedNode(block, sources, inputs, fault=fault)
    return CheckedNode(block, sources, inputs, shape or None, block.parameters(inputs) if shape else {}, fault)
