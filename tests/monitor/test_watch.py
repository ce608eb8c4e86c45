import json
import os
import threading
import time

import numpy as np
import pytest
from filelock import FileLock

from sae_audit.battery.scan import scan
from sae_audit.errors import InputError
from sae_audit.monitor import drafts as reading
from sae_audit.monitor import log, scoring
from sae_audit.monitor.licence import RefusedReceiptError
from sae_audit.monitor.review import open_alerts, record_review
from sae_audit.monitor.watch import watch
from sae_audit.records.receipt import Receipt, read_receipt
from tests.tiny_models import save_tiny_model


def draft(verifier=0.0, **cells):
    return {"text": "the rain Mary said that", "focus": "Mary", "verifier": verifier} | cells


def write(folder, *rows):
    lines = (row if isinstance(row, bytes) else json.dumps(row).encode() for row in rows)
    (folder / "drafts.jsonl").write_bytes(b"".join(line + b"\n" for line in lines))
    return folder / "drafts.jsonl"


def entries(folder, name, key=None):
    return [entry[key] if key else entry for entry in log.read_entries(folder / name)]


def refusal(receipt, folder):
    with pytest.raises(RefusedReceiptError) as caught:
        watch(receipt, write(folder, draft()), folder / "log")
    assert not (folder / "log").exists()
    return caught.value.code


def test_a_receipt_for_research_is_refused(reissue, tmp_path):
    assert refusal(reissue("research_only"), tmp_path) == "research_only"


def test_a_receipt_with_no_decision_is_refused(audited, tmp_path):
    assert refusal(audited / "out/receipt.json", tmp_path) == "no_decision"


def test_new_weights_stop_a_monitor_that_started_before(reissue, tmp_path):
    receipt = reissue("review_policy")
    assert watch(receipt, write(tmp_path, draft()), tmp_path / "before").logged == 1
    save_tiny_model(tmp_path / "audit/model", "gpt2", initializer_range=0.1)
    assert refusal(receipt, tmp_path) == "expired"


@pytest.mark.parametrize("was", [{"prepend_bos": False}, {"processing": {"fold_ln": True}}])
def test_a_receipt_from_a_model_that_was_read_another_way_is_refused(reissue, tmp_path, was):
    path = reissue("review_policy")
    stored = read_receipt(path).model_dump()
    stored["scope"]["model"] |= was
    Receipt.model_validate(stored).sealed().save(path)
    with pytest.raises(RefusedReceiptError, match=next(iter(was))):
        watch(path, write(tmp_path, draft()), tmp_path / "log")


def test_an_outcome_that_was_edited_in_is_refused(reissue, tmp_path):
    receipt = reissue("research_only")
    receipt.write_text(receipt.read_text().replace("research_only", "review_policy"))
    assert refusal(receipt, tmp_path) == "expired"


def test_a_receipt_that_cannot_be_checked_is_refused(reissue, tmp_path):
    receipt = reissue("review_policy")
    (tmp_path / "audit/cases.csv").unlink()
    assert refusal(receipt, tmp_path) == "cannot_check"


def test_telemetry_logs_the_activations_that_the_audit_saw_and_raises_no_alert(reissue, tmp_path):
    path = reissue("ensemble_telemetry", threshold=-1)
    done = watch(path, tmp_path / "audit/cases.csv", tmp_path)
    assert (done.logged, done.alerts) == (32, 0)
    assert not entries(tmp_path, log.ALERTS)

    receipt = read_receipt(path)
    latent = {entry["draft"]: entry["latent"] for entry in entries(tmp_path, log.SCORES)}
    detector, confirm = receipt.tests.detector, receipt.scope.cases.sampled["confirm"]
    assert max(latent[case] for case in confirm) == pytest.approx(
        detector.histogram.edges[-1], 1e-4
    )
    assert all(latent[case] > detector.threshold.value for case in detector.false_alarms)
    assert all(latent[case] <= detector.threshold.value for case in detector.missed)


def test_an_alert_holds_its_threshold_its_reason_and_the_receipt(reissue, tmp_path):
    path = reissue("review_policy")
    watch(path, write(tmp_path, draft(0.5, id="at"), draft(0.9, id="above")), tmp_path)
    (alert,) = entries(tmp_path, log.ALERTS)
    assert (alert["draft"], alert["reason"], alert["threshold"]) == ("above", "verifier_high", 0.5)
    assert (alert["receipt"], alert["text"]) == (read_receipt(path).id, draft()["text"])
    assert "Mary" not in (tmp_path / log.SCORES).read_text()


def test_the_reason_says_when_the_latent_tipped_the_score(reissue, tmp_path):
    path = reissue("review_policy", verifier_weight=0, latent_weight=1, threshold=0)
    watch(path, tmp_path / "audit/cases.csv", tmp_path)
    scores = entries(tmp_path, log.SCORES)
    fires = np.array([entry["latent"] > 0 for entry in scores])
    assert fires.any()
    assert [entry["reason"] for entry in scores] == np.where(fires, "latent_raised", None).tolist()


@pytest.mark.parametrize("outcome", ["review_policy", "ensemble_telemetry"])
def test_what_the_receipt_does_not_cover_goes_to_review(reissue, tmp_path, monkeypatch, outcome):
    monkeypatch.setattr(reading, "MOST_CHARACTERS_A_LINE", 5000)
    unscorable = [
        b'{"text": "cut',
        b"[1, 2]",
        b'{"text": "caf\xe9 Mary", "focus": "Mary", "verifier": 0}',
        draft(None),
        draft("high"),
        draft(float("nan")),
        draft(text=7),
        draft(focus="John"),
        draft(focus=None),
        draft(text="Mary " * 3000),
    ]
    too_long = [draft(text="the " * n + "Mary") for n in (30, 300)]  # the context holds 64
    watch(reissue(outcome), write(tmp_path, *unscorable, *too_long, draft()), tmp_path)
    reasons = ["not_scorable"] * len(unscorable) + ["longer_than_audited"] * 2
    assert entries(tmp_path, log.ALERTS, "reason") == reasons
    assert entries(tmp_path, log.SCORES, "reason") == [*reasons, None]


def test_a_restart_after_a_cut_anywhere_logs_each_draft_and_alert_once(reissue, tmp_path):
    receipt, source = reissue("review_policy"), write(tmp_path, *[draft(0.9), draft()] * 3)
    watch(receipt, source, tmp_path)
    whole = {name: (tmp_path / name).read_bytes() for name in (log.ALERTS, log.SCORES)}
    ids = {name: entries(tmp_path, name, "id") for name in whole}
    assert [len(set(found)) for found in ids.values()] == [3, 6]

    for shares in [(0.5, 0), (1, 0), (1, 0.55), (1, 1)]:  # alerts are written first
        kept = {n: whole[n][: int(s * len(whole[n]))] for n, s in zip(whole, shares, strict=True)}
        for name, start in kept.items():
            (tmp_path / name).write_bytes(start)
        watch(receipt, source, tmp_path)
        for name, start in kept.items():
            assert entries(tmp_path, name, "id") == ids[name]
            assert (tmp_path / name).read_bytes().startswith(start[: start.rfind(b"\n") + 1])


def test_a_failure_to_queue_an_alert_leaves_its_draft_undone(reissue, tmp_path, monkeypatch):
    receipt, source, append = reissue("review_policy"), write(tmp_path, draft(0.9)), log.append

    def full_disk(path, rows):
        if path.name == log.ALERTS:
            raise OSError("no space")
        append(path, rows)

    with monkeypatch.context() as patch:
        patch.setattr(log, "append", full_disk)
        with pytest.raises(OSError, match="no space"):
            watch(receipt, source, tmp_path)
    assert watch(receipt, source, tmp_path).alerts == 1


def test_a_draft_on_a_stream_is_logged_before_the_next_arrives(reissue, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    seen_while_open = []

    def produce():
        with pipe.open("w") as stream:
            print(json.dumps(draft(0.9)), file=stream, flush=True)
            for _ in range(600):
                seen_while_open[:] = entries(tmp_path, log.ALERTS)
                if seen_while_open:
                    return
                time.sleep(0.1)

    threading.Thread(target=produce, daemon=True).start()
    watch(reissue("review_policy"), pipe, tmp_path)
    assert len(seen_while_open) == 1


def test_a_broken_table_stops_the_run_and_keeps_what_came_before(reissue, tmp_path):
    (source := tmp_path / "drafts.csv").write_text('text,focus,verifier\nMary,Mary,0.9\n"Mary,0\n')
    with pytest.raises(InputError, match="row 3"):
        watch(reissue("review_policy"), source, tmp_path)
    assert len(entries(tmp_path, log.ALERTS)) == 1


def test_a_folder_has_one_monitor_which_never_reads_its_own_log(reissue, tmp_path):
    receipt = reissue("review_policy")
    with FileLock(tmp_path / ".monitor.lock"), pytest.raises(InputError, match="another monitor"):
        watch(receipt, write(tmp_path, draft()), tmp_path)
    with pytest.raises(InputError, match="writes this file"):
        watch(receipt, tmp_path / log.ALERTS, tmp_path)


def test_a_review_closes_its_alert_and_a_correction_keeps_both(reissue, tmp_path):
    watch(reissue("review_policy"), write(tmp_path, draft(0.8), draft(0.9)), tmp_path)
    first, second = entries(tmp_path, log.ALERTS, "id")
    record_review(tmp_path, first, "false_alarm")
    record_review(tmp_path, first, "confirmed", "looked again")
    assert [alert["id"] for alert in open_alerts(tmp_path)] == [second]

    for alert, outcome, complaint in [("x", "unclear", "no alert"), (second, "fine", "outcome")]:
        with pytest.raises(InputError, match=complaint):
            record_review(tmp_path, alert, outcome)
    assert entries(tmp_path, log.REVIEWS, "outcome") == ["false_alarm", "confirmed"]


@pytest.mark.parametrize("name", [log.SCORES, log.ALERTS])
@pytest.mark.parametrize("end", ["", "\n"])
def test_a_users_own_file_with_a_logs_name_is_left_alone(reissue, tmp_path, name, end):
    (tmp_path / name).write_text(own := '{"id": "t-1", "score": 0.5}' + end)
    with pytest.raises(InputError, match="not an entry of this log"):
        watch(reissue("review_policy"), write(tmp_path, draft(0.9)), tmp_path)
    assert (tmp_path / name).read_text() == own


def test_a_draft_on_which_the_model_overflows_is_queued_alone(reissue, tmp_path, monkeypatch):
    def overflowing(subject, dictionary, prompts, latents):
        if any("John" in prompt.text for prompt in prompts):
            raise InputError("dtype: the model overflows")
        return scan(subject, dictionary, prompts, latents)

    monkeypatch.setattr(scoring, "scan", overflowing)
    source = write(tmp_path, draft(), draft(text="John Mary"), draft())
    watch(reissue("review_policy"), source, tmp_path)
    assert entries(tmp_path, log.SCORES, "reason") == [None, "not_scorable", None]
