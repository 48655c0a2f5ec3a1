import threading

import pytest

from designer.document.jobs import Jobs
from engine.errors import UserError


@pytest.fixture
def jobs(qtbot):
    jobs = Jobs()
    yield jobs
    jobs.close()


def until_cancelled(report):
    while True:
        report(0.5)


def test_work_runs_in_another_thread_and_its_result_arrives_on_this_one(qtbot, jobs):
    threads = []
    jobs.start("", lambda report: threading.get_ident(), lambda worker: threads.extend([worker, threading.get_ident()]))
    qtbot.waitUntil(lambda: not jobs.busy)
    assert threads[0] != threads[1] == threading.get_ident()


def test_a_newer_job_with_the_same_key_cancels_the_older(qtbot, jobs):
    results = []
    jobs.start("old", until_cancelled, results.append, key="key")
    jobs.start("skipped", lambda report: "skipped", results.append, key="key")
    jobs.start("new", lambda report: "new", results.append, key="key")
    assert jobs.shown.title == "new"
    qtbot.waitUntil(lambda: not jobs.busy)
    assert results == ["new"]


def test_saves_happen_in_order_even_when_the_window_closes(jobs):
    written = []
    for number in range(3):
        jobs.start("", lambda report, number=number: written.append(number), key="file", must_finish=True)
    jobs.start("", until_cancelled)
    jobs.close()
    assert written == [0, 1, 2]


def test_an_expected_failure_becomes_a_complaint(qtbot, jobs):
    def fail(report):
        raise UserError("No such file.")

    with qtbot.waitSignal(jobs.complained) as complaint:
        jobs.start("", fail)
    assert complaint.args == ["No such file."]


def test_an_unexpected_failure_is_not_swallowed(qtbot, jobs):
    messages = []
    with qtbot.captureExceptions() as caught:
        jobs.start("", lambda report: 1 / 0, failed=messages.append)
        qtbot.waitUntil(lambda: not jobs.busy)
    assert [kind for kind, *rest in caught] == [ZeroDivisionError]
    assert "unexpected" in messages[0]
