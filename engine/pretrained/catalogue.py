"""Every pretrained network, and the ones that a data set or a graph calls for."""

from engine.data.dataset import Dataset
from engine.graph.graph import Graph, Node
from engine.pretrained.base import Pretrained
from engine.pretrained.photos import ACCURATE, QUICK, time_notice
from engine.pretrained.sentences import ENGLISH, MULTILINGUAL

NETWORKS: dict[str, Pretrained] = {network.name: network for network in (ACCURATE, QUICK, ENGLISH, MULTILINGUAL)}
"""In the order in which `auto` tries them."""


def columns_for(network: Pretrained, dataset: Dataset) -> tuple[str, ...]:
    """The inputs that it can take."""
    return tuple(name for name in dataset.inputs if dataset.column(name).kind is network.kind)


def automatic_network(dataset: Dataset) -> Pretrained | None:
    """An autoencoder gets none, since it could not rebuild its input from the features. Files go before texts."""
    fitting = [each for each in NETWORKS.values() if dataset.targets and columns_for(each, dataset)]
    return next((each for each in fitting if dataset.media in (None, each.kind) and each.suits(dataset)), None)


def network_of(node: Node) -> Pretrained | None:
    return NETWORKS.get(node.pretrained.partition("/")[0])


def networks_in(graph: Graph) -> list[Pretrained]:
    return list(dict.fromkeys(filter(None, map(network_of, graph.nodes.values()))))


def wait_notice(graph: Graph, dataset: Dataset) -> str:
    """How long a starter's picture network will take, if it has one."""
    timed = [network for network in networks_in(graph) if network.seconds_for_a_row]
    return time_notice(timed[0], dataset.table.rows) if timed else ""


def network_fed_by(graph: Graph, input_key: str) -> Pretrained | None:
    """The one that an Input leads to, perhaps through blocks that only change a picture or a text at random."""
    for target in graph.targets(input_key):
        node = graph.nodes[target]
        if found := network_of(node) or (network_fed_by(graph, target) if node.block.is_random else None):
            return found
    return None
