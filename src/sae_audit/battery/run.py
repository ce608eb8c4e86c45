"""The whole battery, in order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sae_audit.arrays import Floats
from sae_audit.battery.candidates import rank_latents
from sae_audit.battery.coverage import measure_coverage, measure_elsewhere
from sae_audit.battery.detector import measure_detector
from sae_audit.battery.direction import measure_direction
from sae_audit.battery.fidelity import measure_fidelity
from sae_audit.battery.insertion import Insertion
from sae_audit.battery.interactions import measure_interactions
from sae_audit.battery.necessity import measure_necessity
from sae_audit.battery.perturbation import measure_perturbation
from sae_audit.battery.rivals import measure_rivals
from sae_audit.battery.sample import Audit, Sample
from sae_audit.battery.sampling import choose_sample
from sae_audit.battery.scan import scan
from sae_audit.battery.specificity import Control, measure_specificity
from sae_audit.battery.stability import measure_stability
from sae_audit.battery.sufficiency import measure_sufficiency
from sae_audit.battery.warning_value import Deployment, measure_warning_value
from sae_audit.dictionaries.protocol import Dictionary
from sae_audit.errors import InputError
from sae_audit.records.cases import Cases
from sae_audit.records.evidence import Evidence
from sae_audit.records.thresholds import Sizes, Thresholds
from sae_audit.subjects.protocol import Inputs, Subject

type Scanner = Callable[[Subject, Dictionary, Inputs, Sequence[int]], Floats]


@dataclass(frozen=True)
class Plan:
    """Everything that is fixed before a case is scored."""

    subject: Subject
    dictionary: Dictionary
    cases: Cases
    latents: Sequence[int] | None = None
    """None takes the best latent on the discover split."""
    alternatives: Mapping[str, Dictionary] = field(default_factory=dict)
    thresholds: Thresholds = field(default_factory=Thresholds)
    sizes: Sizes = field(default_factory=Sizes)
    true_direction: Floats | None = None
    prevalence: float | None = None
    review_load: float | None = None
    seed: int = 0

    def sample(self, cases: Cases) -> Sample:
        chosen = choose_sample(cases, self.sizes, self.thresholds, self.seed)
        return Sample(self.subject, self.dictionary, chosen, self.seed)

    def discover(self) -> Sample:
        return self.sample(self.cases[~self.cases.control & ~self.cases.confirm])


class Findings(NamedTuple):
    latents: list[int]
    evidence: Evidence
    sampled: dict[str, list[str]]
    """Ids of the cases on which the causal tests and rivals ran."""


def run_battery(
    plan: Plan, scanner: Scanner = scan, announce: Callable[[str], None] = lambda _: None
) -> Findings:
    """`scanner` may wrap the pass over all cases, and `announce` hears each test begin."""
    subject, dictionary = plan.subject, plan.dictionary
    cases = plan.cases[~plan.cases.control]

    announce("sample")
    discover, confirm = plan.discover(), plan.sample(cases[cases.confirm])
    latents = _best_latent(discover) if plan.latents is None else list(plan.latents)
    audit = Audit(latents, discover, confirm, plan.thresholds, plan.sizes, plan.seed)
    samples = {"discover": discover, "confirm": confirm}

    announce("detector")
    scanned = scanner(subject, dictionary, cases.inputs, latents)
    detector = measure_detector(cases, scanned, plan.thresholds, plan.prevalence, plan.seed)
    threshold = detector.threshold.value
    results: dict[str, Any] = {"detector": detector}

    def take(test: str, measure: Callable[..., Any], *arguments: Any) -> None:
        announce(test)
        results[test] = measure(*arguments)

    take("direction", measure_direction, audit, plan.true_direction)
    take("coverage", measure_coverage, audit, threshold)
    take("elsewhere", measure_elsewhere, audit, subject, dictionary, threshold)
    take("perturbation", measure_perturbation, audit, subject, dictionary, threshold)
    take("fidelity", measure_fidelity, confirm)
    take("rivals", measure_rivals, audit, threshold)
    if cases.has_metric:
        insertion, control = Insertion.of(audit), None
        if plan.cases.control.any():
            # Nothing is chosen on control rows, so those of both splits count.
            samples["control"] = plan.sample(plan.cases[plan.cases.control])
            control = Control(samples["control"], plan.cases.count_groups(plan.cases.control))
        take("necessity", measure_necessity, audit)
        take("sufficiency", measure_sufficiency, audit, insertion)
        dose = results["sufficiency"].dose
        take("specificity", measure_specificity, audit, insertion, dose, control)
        take("stability", measure_stability, audit, plan.alternatives)
        take("interactions", measure_interactions, audit)
    if cases.verifier is not None and plan.prevalence and plan.review_load:
        at = Deployment(plan.prevalence, plan.review_load)
        take(
            "warning_value",
            measure_warning_value,
            cases,
            cases.verifier,
            scanned[:, 0],
            at,
            plan.seed,
        )

    sampled = {name: sample.cases.ids.tolist() for name, sample in samples.items()}
    return Findings(latents, Evidence(**results), sampled)


def _best_latent(discover: Sample) -> list[int]:
    ranked, _ = rank_latents(discover)
    if len(ranked) == 0:
        raise InputError(
            "latents: no latent fires on a discover positive, so 'auto' has none to choose; "
            "check the focus and the dictionary's site"
        )
    return [int(ranked[0])]
