"""A search: trials around the user's network, then last fits of the best ones, which are averaged into the winner."""

import math
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from statistics import fmean, median

import msgspec

from engine.data.choices import FINDING_TASKS
from engine.errors import UserError
from engine.evaluation.run import Run
from engine.graph.shapes import Network, check_network
from engine.language import _
from engine.progress import ProgressCallback, ignore
from engine.training.plan import Plan
from engine.tuning.cross_validation import search_folds
from engine.tuning.ensemble import most_members
from engine.tuning.executors import POLL_SECONDS, Executor, open_executor
from engine.tuning.leaderboard import Leaderboard, SearchSettings, Stage, TrialSummary
from engine.tuning.proposals import Proposal, Proposer
from engine.tuning.pruning import Trial, TrialPool
from engine.tuning.space import Space, work_of_epoch
from engine.tuning.trials import Candidate, Fitted, FoldCache, Job, run_job, run_own_job
from engine.tuning.winner import Member, final_members, last_job, scoring_seconds, winning_run

JUDGING_ROWS = 2400
"""With fewer validation rows than this, one split is too noisy to choose by, and further folds are added."""
FEWEST_TRIALS = 36
"""Folds are given up until so many trials fit into the budget."""
LAST_FITS_SHARE, ONE_TRIAL_SHARE = 0.45, 0.17
MOST_WORK = 16
"""Of a trial, in multiples of the work of the user's own network."""


@dataclass(frozen=True)
class Found:
    """The winner, and the trials that led to it."""

    run: Run
    standings: Leaderboard


class Search:
    """`run` does the work. Meanwhile another thread may read `standings` and call `stop`.

    `spent` is the part of the budget that is gone already, such as for reading the data.
    """

    _executor: Executor[FoldCache]

    def __init__(self, plan: Plan, settings: SearchSettings | None = None, spent: float = 0.0) -> None:
        self._plan, self._settings = plan, settings or SearchSettings()
        self._budget, self._began = self._settings.budget, time.perf_counter() - spent
        self._pool = TrialPool()
        self._stopped = False
        self._notices: list[str] = []
        self._members: list[Member] = []
        self._report: ProgressCallback = ignore
        self._jobs: dict[Future[Fitted], Callable[[Future[Fitted]], None]] = {}
        self.standings = Leaderboard()

    def stop(self) -> None:
        """End soon, with the best that has been found."""
        self._stopped = True

    def run(self, report: ProgressCallback = ignore) -> Found:
        plan, self._report = self._plan, report
        plan.require_trainable()
        if plan.dataset.named_task in FINDING_TASKS:
            raise UserError(_("Odd rows and segments have no score to search by. Train the network as it is drawn."))
        if plan.has_frozen_start:
            # The budget is for the trials. The frozen start runs once, however long that takes.
            self._began -= time.perf_counter()
            plan.run_frozen_start(report)
            self._began += time.perf_counter()
        # Starting weights may have seen the other folds' rows, and pictures are too slow to train many times over.
        one_fold = plan.start is not None or (plan.dataset.media is not None and not plan.split)
        folds = search_folds(plan.dataset, 1 if one_fold else JUDGING_ROWS)
        self._cache = FoldCache([replace(plan.request, dataset=fold) for fold in folds])
        self._first = self._cache.plan(0)
        self._refits = self._first.recipe.last_fit or not len(plan.dataset.split.validation)
        with open_executor(self._cache, self._settings.scheduler, self._settings.cores) as self._executor:
            try:
                self._try_own()
                self._try_others()
                self._fit_members()
            except UserError as error:
                if not self._pool.finished:
                    raise
                self._notices.append(_("The search ended early. {problem}").format(problem=error))
        for trial in self._pool.trials:
            if trial.entry.state == "running":
                self._pool.end(trial, "stopped")
        self._show("scoring")
        members = self._members
        if len(members) < self._settings.members:
            chosen = self._pool.choose_members(self._settings.members, [member.trial for member in members])
            members += map(Member.of, chosen[len(members) :])
        members = final_members(members, self._trained if self._pool.own_is_close() else None, self._settings.members)
        seconds = time.perf_counter() - self._began
        run, numbers = winning_run(plan, self._cache, members, self._pool, seconds, lambda done: report(0.99))
        self.standings = replace(self.standings, members=numbers)
        return Found(replace(run, notices=(*run.notices, *self._notices)), self.standings)

    def _try_own(self) -> None:
        """Its first fold shows how many folds there is time for, and each fold which columns matter."""
        executor = self._executor
        own = self._own = self._enter(Candidate(self._first.graph, self._first.recipe))
        job = Job(own.candidate, 0, seconds=max(0.85 * self._left(), 0.5), threads=executor.cores_for_one_job)
        [(first, last)] = self._gather([job])
        own.add(first)
        self._trained = Member(own, first.weights, last) if last else None
        affordable = self._budget * executor.slots / (FEWEST_TRIALS * (own.folds[0].history.seconds + 0.01))
        count = 1 if self._stopped or self._left() < 0 else int(max(min(affordable, len(self._cache.folds)), 1))
        others = [Job(own.candidate, fold, seconds=ONE_TRIAL_SHARE * self._budget) for fold in range(1, count)]
        own.add(*(fitted for fitted, _last in self._gather(others)))
        self._effects = [fitted.effects for fitted in own.folds]
        self._pool.end(own, "finished")
        self._show("trials")

    def _gather(self, jobs: list[Job]) -> list[tuple[Fitted, Fitted | None]]:
        futures = [self._executor.submit(run_own_job, job) for job in jobs]
        while wait(futures, POLL_SECONDS).not_done:
            self._tick()
            if self._stopped:
                self._executor.halt()
        return [future.result() for future in futures]

    def _try_others(self) -> None:
        own = self._own
        self._space = Space(self._cache)
        peaks_early = own.last_epochs < 0.8 * own.candidate.recipe.epochs
        self._proposer = Proposer(self._space, self._plan.settings.seed, peaks_early)
        self._proposer.finished(self._proposer.own(), own.error())
        while not self._stopped and self._left() > self._last_fits_seconds():
            while len(self._jobs) < self._executor.slots and len(self._pool.trials) < (
                self._settings.trials or math.inf
            ):
                self._begin(self._proposer.propose())
            if not self._jobs:
                break
            self._collect()

    def _begin(self, proposal: Proposal) -> None:
        own, folds = self._own, len(self._own.folds)
        own_work = own.work * own.candidate.recipe.epochs
        affordable = ONE_TRIAL_SHARE * self._budget / folds / self._seconds_per_work()
        most_work = min(MOST_WORK * own_work, max(affordable, own_work))
        candidate = self._space.candidate(proposal.point, len(self._pool.trials), most_work)
        if self._network_of(candidate).parameter_count > (self._settings.weights or math.inf):
            # Its other settings are still worth a try, on the user's own network.
            recipe = msgspec.structs.replace(candidate.recipe, bins=own.candidate.recipe.bins)
            candidate = replace(candidate, graph=own.candidate.graph, recipe=recipe)
        trial = self._enter(candidate)
        trial.proposal = proposal
        self._next_fold(trial)

    def _network_of(self, candidate: Candidate) -> Network:
        return check_network(candidate.graph, self._cache.plan(0, candidate.recipe.bins).context)

    def _enter(self, candidate: Candidate) -> Trial:
        network, limit = self._network_of(candidate), self._settings.weights
        members = min(most_members(network), limit // network.parameter_count) if limit else most_members(network)
        if not members:
            message = _("Your network has {count:,} weights, and the winner may have {limit:,}. Make it smaller first.")
            raise UserError(message.format(count=network.parameter_count, limit=limit))
        entry = TrialSummary(len(self._pool.trials) + 1, candidate.graph, candidate.recipe, network.parameter_count)
        trial = Trial(entry, candidate, self._plan.settings, work_of_epoch(network, candidate.recipe), members)
        self._pool.trials.append(trial)
        self._show("trials")
        return trial

    def _next_fold(self, trial: Trial) -> None:
        fold = len(trial.folds)
        job = Job(trial.candidate, fold, self._effects[fold], self._left(), self._pool.halfway_bar())
        self._jobs[self._executor.submit(run_job, job)] = lambda future: self._take_fold(trial, future)

    def _take_fold(self, trial: Trial, future: Future[Fitted]) -> None:
        pool, proposal = self._pool, trial.proposal
        assert proposal
        if (error := future.exception()) or not math.isfinite(future.result().error):
            self._proposer.failed(proposal)
            pool.end(trial, "failed", (str(error) or type(error).__name__) if error else _("It diverged."))
        else:
            trial.add(fitted := future.result())
            if len(trial.folds) == len(self._own.folds) and fitted.history.ending != "running":
                self._proposer.finished(proposal, trial.error())
                pool.end(trial, "finished")
            elif fitted.history.ending == "running" or pool.is_hopeless(trial):
                self._proposer.pruned(proposal, len(trial.folds), pool.behind(trial))
                pool.end(trial, "pruned")
            elif self.standings.stage == "trials":
                self._next_fold(trial)
        self._show(self.standings.stage)

    def _fit_members(self) -> None:
        """Trials that are still running count for the members that begin after they have ended."""
        self._show("last_fits")
        pool, members, most = self._pool, self._members, self._settings.members
        chosen, known = [pool.finished[0]], 0
        fitting: set[object] = set()
        while self._refits and self._has_time() and (len(members) < len(chosen) or fitting & self._jobs.keys()):
            if len(self._jobs) >= self._executor.slots or len(members) >= len(chosen):
                self._collect()
                continue
            if known < len(pool.finished):
                known, chosen = len(pool.finished), pool.choose_members(most, [member.trial for member in members])
            for trial in chosen[len(members) :][:1]:
                members.append(Member.of(trial))
                if job := last_job(trial, len(members), self._effects, self._left()):
                    fitting.add(future := self._executor.submit(run_job, job))
                    self._jobs[future] = members[-1].take

    def _has_time(self) -> bool:
        return not self._stopped and self._left() > 0

    def _collect(self) -> None:
        for future in wait(self._jobs, POLL_SECONDS, FIRST_COMPLETED).done:
            self._jobs.pop(future)(future)
        self._tick()

    def _tick(self) -> None:
        self._executor.check()
        ended = sum(entry.state != "running" for entry in self.standings.entries) if self._settings.trials else 0
        by_count = 0.9 * ended / (self._settings.trials or 1)
        self._report(min(max((time.perf_counter() - self._began) / self._budget, by_count), 0.99))

    def _show(self, stage: Stage) -> None:
        folds = len(self._pool.finished[0].folds) if self._pool.finished else 1
        self.standings = Leaderboard(tuple(trial.entry for trial in self._pool.trials), stage, folds)

    def _left(self) -> float:
        """The seconds for fitting, which leave time to score the winner."""
        scoring = scoring_seconds(self._pool.finished[0], self._settings.members) if self._pool.finished else 0
        return self._began + 0.99 * self._budget - scoring - time.perf_counter()

    def _last_fits_seconds(self) -> float:
        if not self._refits:
            return 0.0
        leaders = self._pool.finished[:4]
        rounds = math.ceil(min(self._settings.members, leaders[0].most_members) / self._executor.slots)
        return min((rounds + 0.5) * fmean(trial.last_seconds for trial in leaders), LAST_FITS_SHARE * self._budget)

    def _seconds_per_work(self) -> float:
        fits = [(trial, fitted) for trial in self._pool.finished[:5] for fitted in trial.folds]
        return median(fitted.seconds / (trial.work * max(fitted.history.epochs, 1)) for trial, fitted in fits)
