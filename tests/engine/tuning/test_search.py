import json
import socket

import numpy as np
import pytest

import engine
from engine.cli.app import main
from engine.data.choices import DataSettings, Task
from engine.errors import UserError
from engine.graph.edits import set_frozen
from engine.graph.notation import parse_notation, write_notation
from engine.training.recipe import TrainingSettings
from engine.tuning import search as searching
from engine.tuning.ensemble import average, first_member, member_groups
from engine.tuning.leaderboard import SearchSettings
from engine.tuning.search import Search
from tests.support.runs import customers, write_csv
from tests.support.searching import small_plan


def answers(model, plan):
    return engine.predict(model, plan.dataset.table).answers[plan.dataset.split.control]


def test_a_search_improves_on_a_poor_network_without_any_socket(monkeypatch, tmp_path):
    monkeypatch.setattr(socket.socket, "__init__", lambda *arguments: pytest.fail("A socket was opened."))
    plan = small_plan("spend", ["Input", "Output"], epochs=None)
    found = engine.search(plan, trials=10, members=3)
    own = found.standings.entries[0]
    assert len(found.standings.entries) == 10 and own.graph == plan.graph
    assert found.run.assessment.control.r2 > max(engine.fit(plan).assessment.control.r2, 0.9)
    engine.save(found.run, tmp_path / "winner.nbmodel")
    np.testing.assert_array_equal(
        answers(engine.load(tmp_path / "winner.nbmodel"), plan), answers(found.run.model, plan)
    )


def test_the_winner_is_an_ordinary_graph_that_can_be_written_searched_again_and_exported(tmp_path):
    plan = small_plan()
    winner = engine.search(plan, trials=4, members=3).run
    graph = winner.model.graph
    assert len(member_groups(graph)) == 3 and winner.model.origin.saw_validation
    assert parse_notation(write_notation(graph)).design() == graph.design()
    engine.export(winner, tmp_path / "winner.onnx")
    again = engine.search(small_plan(net=graph), trials=3, members=2).standings.entries
    assert again[0].graph == graph and not member_groups(again[1].graph)


@pytest.mark.parametrize("target", ["left", "spend"])
def test_an_average_answers_with_the_mean_of_its_members_sums(target):
    nets = (["Input", "Dense(5)", "Output"], ["Input", ["Dense(8, tanh)", {"Add": [[], ["Dense(8)"]]}], "Output"])
    plans = [small_plan(target, net) for net in nets]
    members = [engine.fit(plan).model for plan in plans]
    joined, weights = average(members), list(range(1, len(members) + 1))

    def sums(model):
        found = answers(model, plans[0])
        return np.log(found[:, 1] / found[:, 0]) if target == "left" else found

    np.testing.assert_allclose(sums(joined), np.mean([sums(each) for each in members], axis=0), rtol=1e-4, atol=1e-4)
    weighted = np.average([sums(each) for each in members], axis=0, weights=weights)
    np.testing.assert_allclose(sums(average(members, weights)), weighted, rtol=1e-4, atol=1e-4)
    validated = np.mean([sums(each.validated) for each in members], axis=0)
    np.testing.assert_allclose(sums(joined.validated), validated, rtol=1e-4, atol=1e-4)
    assert first_member(joined.graph).design() == members[0].graph.design()


def test_locks_and_the_users_settings_are_left_alone():
    net = ["Input", "Dense(12, tanh) locked(units, activation)", "Dense(16)", "Output"]
    plan = small_plan(net=net, learning_rate=0.005, bins=3)
    entries = engine.search(plan, trials=16, members=1).standings.entries
    locked = plan.graph.in_order()[1]
    blocks = [entry.graph.nodes[locked].block for entry in entries]
    assert {(block.units, block.activation) for block in blocks} == {(12, "tanh")}
    assert {(entry.recipe.epochs, entry.recipe.learning_rate, entry.recipe.bins) for entry in entries} == {
        (8, 0.005, 3)
    }
    assert len({block.dropout for block in blocks}) > 2 and len({entry.parameters for entry in entries}) > 2


def test_control_rows_play_no_part():
    data = customers(300)
    control = small_plan(split={"file_order": True}).dataset.split.control
    spoiled = data | {"left": data["left"].copy(), "months": data["months"].copy()}
    spoiled["left"][control], spoiled["months"][control] = "yes", 7
    plans = [small_plan(data=each, split={"file_order": True}) for each in (data, spoiled)]
    first, second = (engine.search(plan, trials=8, members=2, cores=1).run.model for plan in plans)
    np.testing.assert_array_equal(answers(first, plans[0]), answers(second, plans[0]))


def test_poor_trials_are_pruned_and_a_failing_one_does_not_end_the_search(monkeypatch):
    run_job = searching.run_job

    def failing_once(editor, job, halted):
        if job.candidate.recipe.seed == 2:
            raise MemoryError
        return run_job(editor, job, halted)

    monkeypatch.setattr(searching, "run_job", failing_once)
    found = engine.search(small_plan("spend"), trials=20, members=2, cores=1)
    states = [entry.state for entry in found.standings.entries]
    assert states[2] == "failed" and "pruned" in states and "finished" in states[3:]
    assert "1 trial failed: MemoryError" in found.run.notices


def test_stopping_keeps_the_best_so_far():
    search = Search(small_plan(epochs=20), SearchSettings(trials=100_000))

    def stop_soon(fraction):
        if len(search.standings.entries) > 4:
            search.stop()

    found = search.run(stop_soon)
    assert len(found.standings.entries) < 10 and found.run.assessment.control.auc > 0.8


def test_the_model_that_train_gives_is_part_of_the_winner():
    plan = small_plan(epochs=40, learning_rate=0.01, bins=0)
    trained, winner = engine.fit(plan).model, engine.search(plan, trials=4, members=3, cores=1).run.model
    np.testing.assert_array_equal(
        answers(engine.search(plan, trials=1, members=1).run.model, plan), answers(trained, plan)
    )
    first = trained.weights[trained.graph.with_role("hidden")[0]]["weights"]
    assert any(np.array_equal(own.get("weights"), first) for own in winner.weights.values())


def test_the_budget_ends_even_a_first_trial_that_would_never_finish():
    found = engine.search(small_plan(epochs=1_000_000), seconds=1)
    assert found.run.history.ending == "stopped" and found.run.history.best_epoch


def test_without_validation_rows_the_search_makes_its_own_folds():
    found = engine.search(small_plan(split={"validation": 0}), trials=3, members=2)
    assert found.standings.folds > 1 and found.run.assessment.validation is None
    assert not found.run.model.origin.saw_validation


def test_an_autoencoder_keeps_its_bottleneck():
    net = ["Input", "Dense(16)", "Dense(2, linear)", "Dense(16)", "Output"]
    plan = engine.plan(customers(200), DataSettings(task=Task.AUTOENCODER), TrainingSettings(epochs=4), net)
    found, narrow = engine.search(plan, trials=8), plan.graph.in_order()[2]
    assert {entry.graph.nodes[narrow].block for entry in found.standings.entries} == {plan.graph.nodes[narrow].block}
    assert len(found.standings.members) == 1


def test_frozen_blocks_keep_their_weights():
    start = engine.fit(small_plan()).model
    key = start.graph.in_order()[1]
    graph = set_frozen(start.graph, [key], True)
    winner = engine.search(small_plan(net=graph, start=start), trials=5, members=1).run.model
    np.testing.assert_array_equal(winner.weights[key]["weights"], start.weights[key]["weights"])


def test_too_few_rows_and_bad_settings_are_explained():
    with pytest.raises(UserError, match="too few"):
        engine.search(small_plan(data=customers(20)), trials=2)
    with pytest.raises(UserError, match="seconds must be"):
        engine.search(small_plan(), seconds=0)


def test_the_command_reports_as_train_does_and_adds_the_leaderboard(tmp_path, capsys):
    data, model = write_csv(tmp_path / "customers.csv", customers(200)), tmp_path / "best.nbmodel"
    command = ["search", str(data), "-o", str(model), "--target", "left", "--trials", "3", "--epochs", "4"]
    assert main([*command, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["trials"] == len(facts["leaderboard"]) == 3 and facts["control"]["rows"] == 40
    assert facts["network"] == write_notation(engine.load(model).graph)
    assert main(command) == 0 and "1 (yours)" in capsys.readouterr().out


def test_the_winner_keeps_within_a_limit_on_its_weights():
    plan = small_plan(epochs=2)
    own = plan.network.parameter_count
    found = engine.search(plan, trials=6, weights=2 * own)
    assert max(entry.parameters for entry in found.standings.entries) <= 2 * own
    assert found.run.model.network.parameter_count <= 2 * own
    with pytest.raises(UserError, match="Make it smaller"):
        engine.search(plan, trials=2, weights=own - 1)
