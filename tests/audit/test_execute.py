from functools import reduce
from operator import getitem

import pytest

import sae_audit
from sae_audit.audit import journal
from sae_audit.audit.replay import disagreements
from sae_audit.records.receipt import read_receipt
from tests.tiny_audit import tiny_cases, write_claim


def test_reordered_cases_give_the_same_receipt(audited):
    tiny_cases().sample(frac=1, random_state=0).to_csv(audited / "cases.csv", index=False)
    before = read_receipt(audited / "out/receipt.json")
    assert sae_audit.run(audited / "claim.yaml", audited / "out") == before


def test_a_stopped_audit_scores_only_what_is_left_and_ends_in_the_same_receipt(
    audited, monkeypatch
):
    claim, scan, pages = audited / "claim.yaml", journal.scan, []

    def stopping(*arguments):
        pages.append(len(arguments[2]))
        if len(pages) == 3:
            raise KeyboardInterrupt
        return scan(*arguments)

    monkeypatch.setattr(journal, "CASES_A_PAGE", 8)
    whole = sae_audit.run(claim, audited / "whole")
    monkeypatch.setattr(journal, "scan", stopping)
    with pytest.raises(KeyboardInterrupt):
        sae_audit.run(claim, audited / "stopped")
    assert not (audited / "stopped/receipt.json").exists()
    assert sae_audit.run(claim, audited / "stopped") == whole
    assert sum(pages[3:]) == 32 - 2 * 8
    assert {path.name for path in (audited / "stopped").iterdir()} == {
        "receipt.json",
        "report.html",
    }


def test_the_detector_scores_every_case_and_the_receipt_records_the_capped_sample(audited):
    tiny_cases(100).to_csv(audited / "cases.csv", index=False)
    receipt = sae_audit.run(write_claim(audited, sizes={"sample_cases": 6}))
    assert receipt.tests.detector.positive_groups == 50
    assert [len(ids) for ids in receipt.scope.cases.sampled.values()] == [12, 12]


def test_chats_are_audited_at_their_last_assistant_turn(audited):
    cases = tiny_cases()
    cases["messages"] = [
        [{"role": "user", "content": text}, {"role": "assistant", "content": name}]
        for text, name in zip(cases.pop("text"), cases["focus"], strict=True)
    ]
    cases.to_json(audited / "named.jsonl", orient="records", lines=True)
    named = sae_audit.run(audited / "claim.yaml", cases="named.jsonl")
    default = sae_audit.run(audited / "claim.yaml", cases=cases.drop(columns="focus"))
    assert named.tests.necessity.effect.value != 0
    assert default.tests.necessity == named.tests.necessity


def test_without_targets_the_causal_claims_are_not_tested(audited):
    cases = tiny_cases().drop(columns=["target", "foil"])
    receipt = sae_audit.run(audited / "claim.yaml", audited / "out", cases=cases)
    assert receipt.claims.mediator.status == receipt.claims.control.status == "not_tested"
    assert "Not tested: the cases have no target" in (audited / "out/report.html").read_text()


def test_a_replay_agrees_and_exposes_a_figure_that_was_changed_and_sealed_again(audited):
    path = audited / "out/receipt.json"
    assert sae_audit.verify(path, replay=True).status == "valid"

    receipt = read_receipt(path)
    stored = receipt.model_dump()
    stored["tests"]["necessity"]["effect"]["value"] += 1
    type(receipt).model_validate(stored).sealed().save(path)
    assert sae_audit.verify(path).status == "valid"
    (line,) = sae_audit.verify(path, replay=True).changed
    assert line.startswith("replay: tests.necessity.effect.value was")


def test_a_replay_takes_neither_the_statement_nor_the_noise_floor_on_trust(audited_once):
    true = read_receipt(audited_once / "out/receipt.json")
    stored = true.model_dump()
    stored["claim"]["statement"] = "It detects everything."
    stored["tests"]["necessity"]["noise_floor"] = 10
    stored["tests"]["detector"]["recall"]["low"] -= 0.1
    found = disagreements(type(true).model_validate(stored), true)
    assert [line.split()[0] for line in found] == ["claim.statement", "tests.detector.recall.low"]


def test_a_control_row_does_not_lengthen_what_was_audited(audited_once):
    cases = tiny_cases()
    cases.loc[0, ["text", "kind"]] = ["the " * 30 + "John", "control"]
    longest = read_receipt(audited_once / "out/receipt.json").scope.cases.longest
    assert sae_audit.run(audited_once / "claim.yaml", cases=cases).scope.cases.longest <= longest


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("tests.rivals", [], "tests.rivals.0"),
        ("tests.specificity", None, "tests.specificity"),
        ("tests.detector.positive_groups", 5000, "tests.detector.positive_groups"),
        ("tests.detector.missed", ["no such case"], "tests.detector.missed"),
        ("tests.sufficiency.dose", 99, "tests.sufficiency.dose"),
        ("scope.model.name", "another", "scope.model"),
        ("claims.detector.reason", "Recall is 1.", "claims"),
        ("causes", [{"code": "split", "explanation": "It is fine."}], "causes"),
    ],
)
def test_a_replay_exposes_evidence_that_was_removed_or_reworded(audited_once, key, value, named):
    true = read_receipt(audited_once / "out/receipt.json")
    stored = true.model_dump()
    *path, last = key.split(".")
    reduce(getitem, path, stored)[last] = value
    assert disagreements(type(true).model_validate(stored), true)[0].split()[0] == named


def test_a_replay_names_another_version_only_when_it_disagrees(audited_once):
    true = read_receipt(audited_once / "out/receipt.json")
    older = true.model_copy(update={"software": {"sae-audit": "0.0.1"}})
    assert disagreements(older, true) == []
    changed = older.model_copy(update={"permitted_claim": "All of it."})
    assert disagreements(changed, true)[0].startswith("sae-audit was 0.0.1")
