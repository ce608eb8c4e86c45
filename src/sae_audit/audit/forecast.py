"""What an audit will cost, from a brief trial on its own model and cases."""

import resource
import sys
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np

from sae_audit.audit.planning import Planned
from sae_audit.battery.sampling import choose_sample
from sae_audit.battery.scan import scan
from sae_audit.records.cases import Cases
from sae_audit.subjects.protocol import Edit, Subject

_TRIAL_TOKENS, _TRIAL_CASES, _TRIAL_EDITS = 2000, 4, 16
# The battery's work on a sampled case, in round figures: passes up to the site, and edits.
_READS, _DISCOVER_EDITS, _CONFIRM_EDITS, _EDITS_A_DIRECTION = 4, 25, 45, 1.5
_COPIES_OF_STATES = 12


class Forecast(NamedTuple):
    tokens: int
    sampled: int
    scan_seconds: float
    sample_seconds: float
    memory_bytes: int

    def __str__(self) -> str:
        return (
            f"Estimate: {_duration(self.scan_seconds)} to score {self.tokens:,} tokens, "
            f"{_duration(self.sample_seconds)} for the tests on {self.sampled:,} sampled cases, "
            f"and about {self.memory_bytes / 1e9:.1f} GB of memory."
        )


def forecast(planned: Planned) -> Forecast:
    plan, subject = planned.plan, planned.rig.subject
    cases = plan.cases[~plan.cases.control]
    discover, confirm = (
        choose_sample(cases[rows], plan.sizes, plan.thresholds, plan.seed)
        for rows in (~cases.confirm, cases.confirm)
    )
    # Cases are ordered by a hash of their text, so the first few are a fair sample.
    few = cases[: 1 + int(cases.lengths.cumsum().searchsorted(_TRIAL_TOKENS))]
    next(subject.read(few.inputs[:1]))  # the first call chooses the engine
    a_token = _seconds(lambda: scan(subject, plan.dictionary, few.inputs, [0])) / few.lengths.sum()

    tokens = int(discover.lengths.sum() + confirm.lengths.sum())
    testing = _READS * a_token * tokens
    if cases.has_metric:
        on_confirm = _CONFIRM_EDITS + _EDITS_A_DIRECTION * plan.sizes.random_directions
        edits = _DISCOVER_EDITS * len(discover) + on_confirm * len(confirm)
        testing += edits * _seconds_an_edit(subject, few[:_TRIAL_CASES])

    sampled = len(discover) + len(confirm)
    rows = tokens if subject.tokeniser.positions == "every" else sampled
    states = _COPIES_OF_STATES * 4 * subject.dimension * rows
    on_processor = str(subject.model.cfg.device) == "cpu"
    working = subject.hooked.memory_budget if on_processor else 0
    total = int(cases.lengths.sum())
    return Forecast(total, sampled, a_token * total, testing, _peak_memory() + working + states)


def _seconds_an_edit(subject: Subject, cases: Cases) -> float:
    trial = subject.prepare(cases.inputs)
    trial.metric()
    edits = [Edit(trial.states.values * size) for size in np.arange(1, _TRIAL_EDITS + 1).tolist()]
    return _seconds(lambda: trial.effects(edits)) / (len(edits) * len(cases))


def _seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def _peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
