"""The changes to a design that the verdict's next steps stand for."""

from msgspec.structs import replace

from engine.blocks.base import Block, Fix
from engine.blocks.dense import Dense
from engine.evaluation.assessment import NextStep
from engine.evaluation.run import Run
from engine.graph.edits import apply_fix, set_block
from engine.graph.graph import Graph
from engine.graph.shapes import Network
from engine.settings import settings_of
from engine.training.recipe import TrainingSettings

_LEAST_RATE = 1e-8
_MORE_DROPOUT, _MOST_DROPOUT = 0.2, 0.6
_LEAST_DECAY, _MOST_DECAY = 0.1, 3.0
_WIDTHS = ("units", "filters")


def suggested_fix(step: NextStep, run: Run, graph: Graph) -> tuple[Graph, TrainingSettings]:
    """`graph` has the run's design, and may be laid out differently."""
    recipe, settings = run.recipe, run.settings
    fitted = _fitted_blocks(graph, run.model.network)
    if step is NextStep.LOWER_RATE:
        return graph, replace(settings, learning_rate=max(_LEAST_RATE, recipe.learning_rate / 10))
    if step is NextStep.ENLARGE:
        return _enlarged(graph, fitted), settings
    assert step is NextStep.RESTRAIN
    for key, block in fitted.items():
        if isinstance(block, Dense):
            rate = block.dropout or 0.0
            rate = max(rate, min(_MOST_DROPOUT, round(rate + _MORE_DROPOUT, 2)))
            graph = set_block(graph, key, replace(graph.nodes[key].block, dropout=rate))
    decay = max(recipe.weight_decay, min(_MOST_DECAY, 3 * recipe.weight_decay), _LEAST_DECAY)
    return graph, replace(settings, keep="best", weight_decay=round(decay, 3))


def helped(before: Run, after: Run) -> bool:
    """Whether a step made the model better. Validation rows decide, since control rows choose nothing."""
    old, new = (run.assessment.validation or run.assessment.training for run in (before, after))
    if not before.assessment.validation and before.assessment.step is NextStep.RESTRAIN:
        return True  # It is meant to lower the training score, which is all that there is to go by.
    merit = before.assessment.merit
    return (merit(new), -new.mse) > (merit(old), -old.mse)


def _fitted_blocks(graph: Graph, trained: Network) -> dict[str, Block]:
    """The hidden blocks that are free to change, with the values that their automatic settings took."""
    pairs = zip(graph.in_order(), trained.nodes.values(), strict=True)
    return {key: node.block for key, node in pairs if node.block.role == "hidden" and not graph.nodes[key].frozen}


def _enlarged(graph: Graph, fitted: dict[str, Block]) -> Graph:
    """Twice the neurons in each hidden layer, or a first hidden layer if there is none."""
    widths = [(key, one) for key, block in fitted.items() for one in settings_of(type(block)) if one.name in _WIDTHS]
    if not widths:
        return apply_fix(graph, graph.with_role("output")[0], Fix("", Dense()))
    for key, setting in widths:
        width = min(2 * getattr(fitted[key], setting.name), int(setting.high or 0))
        graph = set_block(graph, key, replace(graph.nodes[key].block, **{setting.name: width}))
    return graph
