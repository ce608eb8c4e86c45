"""From a request to the battery's plan."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sae_audit.audit.request import Request
from sae_audit.audit.rig import Rig, open_dictionary, open_rig, refuse_foreign
from sae_audit.audit.shelf import Shelf
from sae_audit.battery.run import Plan
from sae_audit.dictionaries.lens import LensDictionary
from sae_audit.dictionaries.pairing import reads_site, unknown_processing
from sae_audit.records.case_set import CaseSet
from sae_audit.records.digest import digest
from sae_audit.records.expiry import claim_sha256, metric_sha256
from sae_audit.records.receipt import DictionaryScope, Fingerprints
from sae_audit.subjects.processing import steps_that_count


class Planned(NamedTuple):
    plan: Plan
    rig: Rig
    alternatives: list[DictionaryScope]
    fingerprints: Fingerprints
    notes: tuple[str, ...] = ()


def plan_audit(request: Request, case_set: CaseSet, shelf: Shelf) -> Planned:
    claim = request.claim
    opened = [open_dictionary(request, name, shelf) for name in claim.alternatives]
    rig = open_rig(request, shelf, case_set.cases.inputs)
    for dictionary, scope in opened:
        _refuse_unfit_alternative(request, rig, dictionary, scope)
    cases = replace(case_set.cases, lengths=rig.subject.check(case_set.cases.inputs))
    refuse_foreign(request, rig, cases.inputs[:32])
    plan = Plan(
        subject=rig.subject,
        dictionary=rig.dictionary,
        cases=cases,
        latents=claim.latents,
        alternatives={scope.name: dictionary for dictionary, scope in opened},
        thresholds=claim.thresholds,
        sizes=claim.sizes,
        prevalence=claim.prevalence,
        review_load=claim.review_load,
        seed=claim.seed,
    )
    fingerprints = Fingerprints(
        weights=rig.held.weights,
        tokenizer=rig.held.tokenizer,
        system_prompt=digest(claim.system_prompt),
        dictionary=rig.dictionary_scope.sha256,
        alternatives=digest([scope.sha256 for _, scope in opened]),
        cases=case_set.sha256,
        metric=metric_sha256(claim, case_set.contrast_sha256),
        claim=claim_sha256(claim),
    )
    return Planned(plan, rig, [scope for _, scope in opened], fingerprints, case_set.notes)


def _refuse_unfit_alternative(
    request: Request, rig: Rig, other: LensDictionary, scope: DictionaryScope
) -> None:
    def steps_of(dictionary: LensDictionary) -> dict[str, bool]:
        return steps_that_count(rig.subject.model, rig.subject.site, dictionary.processing)

    problem = None
    if np.array_equal(other.atoms, rig.dictionary.atoms):
        problem = "is the audited dictionary itself, and shows nothing about stability"
    elif not reads_site(rig.subject, other):
        problem = f"reads {other.site}, and not {rig.subject.site}"
    elif other.atoms.shape[1] != rig.subject.dimension:
        problem = f"takes {other.atoms.shape[1]} dimensions, and not {rig.subject.dimension}"
    elif unknown := unknown_processing(rig.subject, other):
        raise request.refuse("alternatives", f"{scope.name} {unknown}")
    elif steps_of(other) != steps_of(rig.dictionary):
        problem = f"was trained on weights with {', '.join(other.processing) or 'no processing'}"
    if problem:
        cure = "`sae-audit train` makes others"
        if steps := ", ".join(rig.dictionary.processing):  # `train` reads raw weights
            cure = f"name others that were trained with {steps}, or train them so with sae-lens"
        raise request.refuse("alternatives", f"{scope.name} {problem}; {cure}")
