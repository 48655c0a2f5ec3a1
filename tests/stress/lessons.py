"""Over many seeds, each solution meets its goal, and the network that its step starts from falls short."""

import argparse
import sys
from dataclasses import replace

from msgspec import structs

from engine.graph.notation import parse_notation
from engine.settings import with_values
from engine.teaching.checks import mark, plan_of
from engine.teaching.exercises import with_trained_blocks
from engine.teaching.lessons import FOLDER, find_lessons
from engine.training.trainer import Trainer

ANY_DESIGN = dict.fromkeys(("hidden_layers", "most_neurons", "bottleneck", "activation", "block")) | {"frozen": False}
SLACK = 0.1
"""The share of seeds that may go the other way. A learner who is unlucky trains again."""


def train(exercise, seed):
    plan = plan_of(replace(exercise, settings=with_values(exercise.settings, {"seed": seed})))
    with Trainer(plan, threads=1) as trainer:
        for _progress in trainer.run():
            pass
        return trainer.model(), plan.dataset


def passes(check, model, dataset):
    return not mark(check, model, True, dataset).missing


def take(lesson, seed):
    """For each step that trains: its number, whether its solution passes, and whether its start would have."""
    first = latest = None
    for number, step in enumerate(lesson.steps):
        solution, exercise = step.solution, lesson.exercise(number)
        if solution is None or solution.weights:
            continue
        graph = parse_notation(solution.network) if solution.network else exercise.graph
        solved = replace(exercise, graph=graph, settings=with_values(exercise.settings, solution.settings))
        scored = any(getattr(step.check, name) is not None for name in ("least_score", "most_mae"))
        start = None
        if solution.reuse:  # Its start is the same task, learned from scratch in the lesson's first step.
            solved, start = with_trained_blocks(solved, latest[0]), first
        elif scored and (solution.network or solution.settings):
            start = train(exercise, seed)
        latest = train(solved, seed)
        first = first or latest
        yield number, passes(step.check, *latest), start and passes(structs.replace(step.check, **ANY_DESIGN), *start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("lessons", nargs="*", help="the names of their folders; all by default")
    options, failed = parser.parse_args(), False
    for lesson in find_lessons([FOLDER], "en")[0]:
        if options.lessons and lesson.name not in options.lessons:
            continue
        for splits in zip(*(list(take(lesson, seed)) for seed in range(options.seeds)), strict=True):
            numbers, solved, unsolved = zip(*splits, strict=True)
            without = "" if unsolved[0] is None else f", and {sum(unsolved)} without it"
            print(f"{lesson.name}, step {numbers[0] + 1}: {sum(solved)} pass with the solution{without}", flush=True)
            failed |= max(solved.count(False), unsolved.count(True)) > SLACK * options.seeds
    return failed


if __name__ == "__main__":
    sys.exit(main())
