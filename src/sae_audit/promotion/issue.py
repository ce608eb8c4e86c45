"""From findings to a sealed receipt."""

from importlib.metadata import version
from typing import NamedTuple

from sae_audit.battery.run import Findings
from sae_audit.promotion.causes import diagnose
from sae_audit.promotion.monitor_decision import monitor_decision
from sae_audit.promotion.rule import judge
from sae_audit.promotion.sentence import permitted_claim
from sae_audit.records.cases import Cases
from sae_audit.records.claim import Claim
from sae_audit.records.evidence import Evidence
from sae_audit.records.receipt import CaseScope, Fingerprints, Receipt, Scope
from sae_audit.records.thresholds import Thresholds
from sae_audit.records.verdict import Cause, Claims, MonitorDecision


class Judgement(NamedTuple):
    """The parts of a receipt that follow from its evidence and thresholds alone."""

    claims: Claims
    causes: list[Cause]
    monitor: MonitorDecision | None

    @classmethod
    def of(cls, evidence: Evidence, bars: Thresholds) -> "Judgement":
        claims = judge(evidence, bars)
        return cls(
            claims, diagnose(evidence, claims, bars), monitor_decision(evidence, claims, bars)
        )


def issue_receipt(
    claim: Claim,
    findings: Findings,
    scope: Scope,
    fingerprints: Fingerprints,
    notes: list[str],
    software: dict[str, str],
) -> Receipt:
    evidence = findings.evidence
    judged = Judgement.of(evidence, claim.thresholds)
    where = f"at {scope.model.site} of {scope.model.name}"
    return Receipt(
        schema_version=1,
        id="",
        permitted_claim=permitted_claim(judged.claims, evidence, findings.latents, where),
        **judged._asdict(),
        notes=notes,
        expires_when=fingerprints,
        claim=claim,
        claim_file=None,
        scope=scope,
        tests=evidence,
        software={"sae-audit": version("sae-audit")} | software,
    ).sealed()


def case_scope(cases: Cases, findings: Findings) -> CaseScope:
    counts = {
        f"{split}_{name}": int((in_split & in_class & ~cases.control).sum())
        for split, in_split in (("discover", ~cases.confirm), ("confirm", cases.confirm))
        for name, in_class in (("positives", cases.labels), ("negatives", ~cases.labels))
    }
    return CaseScope(
        counts=counts | {"control": int(cases.control.sum())},
        longest=int(cases.lengths[~cases.control].max()),
        sampled=findings.sampled,
    )
