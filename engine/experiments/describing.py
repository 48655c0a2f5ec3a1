"""A network in one short line, for lists of runs and trials."""

from itertools import groupby

from engine.blocks.base import Context
from engine.experiments.averaging import member_groups
from engine.language import _
from engine.network.graph import Graph


def network_text(graph: Graph, context: Context | None) -> str:
    if len(members := member_groups(graph)) > 1:
        return _("{count} networks").format(count=len(members))
    blocks = [graph.nodes[key].block.fitted(context) for key in graph.in_order()]
    words = [f"{block.name} {block.summary()}".strip() for block in blocks if block.role == "hidden"]
    repeated = [(word, len(list(repeats))) for word, repeats in groupby(words)]
    return " → ".join(word if count == 1 else f"{count} × {word}" for word, count in repeated) or _("No hidden layer")
