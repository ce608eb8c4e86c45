# The whole pipeline. The Snakefile schedules these stages and declares none of its own.
#
# - `deps` names every module that a stage imports, and no other, so that an edit reruns little.
# - work/runs/STAGE.json is the stage's run record. It makes a fresh clone recompute the stage.
# - `meta` is what a scheduler reserves: threads, memory_gb, gpus and minutes. Under a profile's
#   name it holds that profile's own needs.
stages:
  known_world:
    desc: Audit a world whose features are known
    cmd: python -m sae_audit.studies.known_world
    deps:
      - src/sae_audit/arrays.py
      - src/sae_audit/dictionaries/variance.py
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/studies/known_world
      - src/sae_audit/studies/stage.py
      - src/sae_audit/subjects/essay_world.py
    params: [known_world]
    outs:
      - results/known_world/leak_sweep.csv: {cache: false}
      - results/known_world/null.csv: {cache: false}
      - results/known_world/seeds.csv: {cache: false}
      - work/runs/known_world.json
    metrics:
      - results/known_world/summary.json: {cache: false}
    meta: {threads: 1, memory_gb: 1, gpus: 0, minutes: 5}

  known_world_receipts:
    desc: Receipts for the known world, from the battery that users run
    cmd: python -m sae_audit.studies.known_world_receipts
    deps:
      - src/sae_audit/arrays.py
      - src/sae_audit/battery
      - src/sae_audit/dictionaries/array.py
      - src/sae_audit/dictionaries/groups.py
      - src/sae_audit/dictionaries/protocol.py
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/promotion/causes.py
      - src/sae_audit/promotion/checks.py
      - src/sae_audit/promotion/issue.py
      - src/sae_audit/promotion/monitor_decision.py
      - src/sae_audit/promotion/rule.py
      - src/sae_audit/promotion/sentence.py
      - src/sae_audit/records/cases.py
      - src/sae_audit/records/claim.py
      - src/sae_audit/records/digest.py
      - src/sae_audit/records/estimate.py
      - src/sae_audit/records/evidence.py
      - src/sae_audit/records/model_files.py
      - src/sae_audit/records/receipt.py
      - src/sae_audit/records/text.py
      - src/sae_audit/records/thresholds.py
      - src/sae_audit/records/verdict.py
      - src/sae_audit/studies/known_world/params.py
      - src/sae_audit/studies/known_world_receipts.py
      - src/sae_audit/studies/stage.py
      - src/sae_audit/subjects/essay_world.py
      - src/sae_audit/subjects/known_world.py
      - src/sae_audit/subjects/protocol.py
    params: [known_world, known_world_receipts]
    outs:
      - results/known_world_receipts: {cache: false}
      - work/runs/known_world_receipts.json
    meta: {threads: 1, memory_gb: 1, gpus: 0, minutes: 5}

  planted_faults:
    desc: Count the battery's errors in worlds with planted faults
    cmd: python -m sae_audit.studies.planted_faults
    deps:
      - src/sae_audit/arrays.py
      - src/sae_audit/battery
      - src/sae_audit/dictionaries/array.py
      - src/sae_audit/dictionaries/groups.py
      - src/sae_audit/dictionaries/kernels.py
      - src/sae_audit/dictionaries/protocol.py
      - src/sae_audit/dictionaries/settings.py
      - src/sae_audit/dictionaries/step.py
      - src/sae_audit/dictionaries/trainer.py
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/progress.py
      - src/sae_audit/promotion/causes.py
      - src/sae_audit/promotion/checks.py
      - src/sae_audit/promotion/rule.py
      - src/sae_audit/records/cases.py
      - src/sae_audit/records/estimate.py
      - src/sae_audit/records/evidence.py
      - src/sae_audit/records/thresholds.py
      - src/sae_audit/records/verdict.py
      - src/sae_audit/studies/planted_faults
      - src/sae_audit/studies/stage.py
      - src/sae_audit/subjects/known_world.py
      - src/sae_audit/subjects/protocol.py
    params: [planted_faults]
    outs:
      - results/planted_faults/learned.csv: {cache: false}
      - results/planted_faults/leave_one_out.csv: {cache: false}
      - results/planted_faults/power_cases.csv: {cache: false}
      - results/planted_faults/power_strength.csv: {cache: false}
      - results/planted_faults/thresholds.csv: {cache: false}
      - results/planted_faults/worlds.csv: {cache: false}
      - work/runs/planted_faults.json
    metrics:
      - results/planted_faults/summary.json: {cache: false}
    meta: {threads: 2, memory_gb: 3, gpus: 0, minutes: 10}

  wheel:
    desc: Download the hash-pinned wheel that holds the corpus and the labelled sets
    cmd: python -m sae_audit.studies.wheel
    deps:
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/studies/stage.py
      - src/sae_audit/studies/wheel.py
    params: [wheel]
    outs:
      - work/wheel/sae_probes.whl
      - work/runs/wheel.json
    meta: {threads: 1, memory_gb: 1, gpus: 0, minutes: 5}

  corpus:
    foreach: ${profiles}
    do:
      desc: Distinct, shuffled documents, some of them held out
      cmd: python -m sae_audit.studies.seed_overlap.corpus ${item}
      deps:
        - src/sae_audit/dictionaries/corpus.py
        - src/sae_audit/errors.py
        - src/sae_audit/files.py
        - src/sae_audit/studies/seed_overlap/corpus.py
        - src/sae_audit/studies/seed_overlap/paths.py
        - src/sae_audit/studies/stage.py
        - src/sae_audit/studies/wheel.py
        - work/wheel/sae_probes.whl
      params:
        - seed_overlap.${item}.corpus
      outs:
        - work/corpus/${item}
        - work/runs/corpus@${item}.json
      meta: {threads: 1, memory_gb: 1, gpus: 0, minutes: 5, gpu: {memory_gb: 16, minutes: 120}}

  activations:
    foreach: ${profiles}
    do:
      desc: The model's activations at the site, in shards
      cmd: python -m sae_audit.studies.seed_overlap.activations ${item}
      deps:
        - src/sae_audit/arrays.py
        - src/sae_audit/dictionaries/collection.py
        - src/sae_audit/dictionaries/corpus.py
        - src/sae_audit/dictionaries/shards.py
        - src/sae_audit/errors.py
        - src/sae_audit/files.py
        - src/sae_audit/progress.py
        - src/sae_audit/records/model_files.py
        - src/sae_audit/records/prompt.py
        - src/sae_audit/records/text.py
        - src/sae_audit/studies/seed_overlap/activations.py
        - src/sae_audit/studies/seed_overlap/paths.py
        - src/sae_audit/studies/stage.py
        - src/sae_audit/subjects/capture.py
        - src/sae_audit/subjects/engines/attention.py
        - src/sae_audit/subjects/engines/choice.py
        - src/sae_audit/subjects/engines/forest.py
        - src/sae_audit/subjects/engines/hooked.py
        - src/sae_audit/subjects/engines/linear.py
        - src/sae_audit/subjects/engines/packed.py
        - src/sae_audit/subjects/engines/passes.py
        - src/sae_audit/subjects/engines/protocol.py
        - src/sae_audit/subjects/engines/stack.py
        - src/sae_audit/subjects/loading.py
        - src/sae_audit/subjects/perturbation.py
        - src/sae_audit/subjects/protocol.py
        - src/sae_audit/subjects/scoring.py
        - src/sae_audit/subjects/sites.py
        - src/sae_audit/subjects/tokens.py
        - src/sae_audit/subjects/transformer.py
        - src/sae_audit/subjects/transformer_trial.py
        - src/sae_audit/subjects/unit_bases.py
        - work/corpus/${item}
      params:
        - seed_overlap.model
        - seed_overlap.${item}.device
        - seed_overlap.${item}.activations
      outs:
        - work/activations/${item}
        - work/runs/activations@${item}.json
      meta:
        threads: 2
        memory_gb: 3
        gpus: 0
        minutes: 15
        gpu: {threads: 8, memory_gb: 16, gpus: 1, minutes: 240}

  train:
    matrix:
      profile: ${profiles}
      cell: ${seed_overlap.cells}
    desc: One cell's dictionaries, in sae-lens format. Resumes after a kill
    cmd: python -m sae_audit.studies.seed_overlap.train ${item.profile} ${item.cell}
    deps:
      - src/sae_audit/dictionaries/fitting.py
      - src/sae_audit/dictionaries/kernels.py
      - src/sae_audit/dictionaries/saving.py
      - src/sae_audit/dictionaries/settings.py
      - src/sae_audit/dictionaries/shards.py
      - src/sae_audit/dictionaries/step.py
      - src/sae_audit/dictionaries/trainer.py
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/progress.py
      - src/sae_audit/records/model_files.py
      - src/sae_audit/records/text.py
      - src/sae_audit/studies/seed_overlap/cells.py
      - src/sae_audit/studies/seed_overlap/paths.py
      - src/sae_audit/studies/seed_overlap/train.py
      - src/sae_audit/studies/stage.py
      - src/sae_audit/subjects/loading.py
      - work/activations/${item.profile}
    params:
      - seed_overlap.${item.profile}.device
      - seed_overlap.${item.profile}.training
      - seed_overlap.${item.profile}.cells.${item.cell}
    outs:
      - work/dictionaries/${item.profile}/${item.cell}
      - work/runs/train@${item.profile}-${item.cell}.json
    meta:
      threads: 2
      memory_gb: 2
      gpus: 0
      minutes: 20
      gpu: {threads: 8, memory_gb: 32, gpus: 1, minutes: 720}

  seed_overlap:
    foreach: ${profiles}
    do:
      desc: Held-out quality, the overlap of every pair, and whether effects recur
      cmd: python -m sae_audit.studies.seed_overlap.study ${item}
      deps:
        - src/sae_audit/arrays.py
        - src/sae_audit/dictionaries/assignment.py
        - src/sae_audit/dictionaries/collection.py
        - src/sae_audit/dictionaries/corpus.py
        - src/sae_audit/dictionaries/directory.py
        - src/sae_audit/dictionaries/groups.py
        - src/sae_audit/dictionaries/kernels.py
        - src/sae_audit/dictionaries/lens.py
        - src/sae_audit/dictionaries/loading.py
        - src/sae_audit/dictionaries/matching.py
        - src/sae_audit/dictionaries/protocol.py
        - src/sae_audit/dictionaries/quality.py
        - src/sae_audit/dictionaries/settings.py
        - src/sae_audit/dictionaries/shards.py
        - src/sae_audit/dictionaries/sparse_assignment.py
        - src/sae_audit/dictionaries/variance.py
        - src/sae_audit/errors.py
        - src/sae_audit/files.py
        - src/sae_audit/progress.py
        - src/sae_audit/records/model_files.py
        - src/sae_audit/records/prompt.py
        - src/sae_audit/records/text.py
        - src/sae_audit/studies/seed_overlap/cells.py
        - src/sae_audit/studies/seed_overlap/effects.py
        - src/sae_audit/studies/seed_overlap/paths.py
        - src/sae_audit/studies/seed_overlap/study.py
        - src/sae_audit/studies/stage.py
        - src/sae_audit/subjects/capture.py
        - src/sae_audit/subjects/engines/attention.py
        - src/sae_audit/subjects/engines/choice.py
        - src/sae_audit/subjects/engines/forest.py
        - src/sae_audit/subjects/engines/hooked.py
        - src/sae_audit/subjects/engines/linear.py
        - src/sae_audit/subjects/engines/packed.py
        - src/sae_audit/subjects/engines/passes.py
        - src/sae_audit/subjects/engines/protocol.py
        - src/sae_audit/subjects/engines/stack.py
        - src/sae_audit/subjects/loading.py
        - src/sae_audit/subjects/perturbation.py
        - src/sae_audit/subjects/protocol.py
        - src/sae_audit/subjects/scoring.py
        - src/sae_audit/subjects/sites.py
        - src/sae_audit/subjects/tokens.py
        - src/sae_audit/subjects/transformer.py
        - src/sae_audit/subjects/transformer_trial.py
        - src/sae_audit/subjects/unit_bases.py
        - work/corpus/${item}
        - work/dictionaries/${item}
      params:
        - seed_overlap.cells
        - seed_overlap.${item}.device
        - seed_overlap.${item}.activations
        - seed_overlap.${item}.training
        - seed_overlap.${item}.cells
        - seed_overlap.${item}.study
      outs:
        - results/seed_overlap/${item}/effects.csv: {cache: false}
        - results/seed_overlap/${item}/latents.csv: {cache: false}
        - results/seed_overlap/${item}/quality.csv: {cache: false}
        - work/runs/seed_overlap@${item}.json
      metrics:
        - results/seed_overlap/${item}/summary.json: {cache: false}
      plots:
        - results/seed_overlap/${item}/pairs.csv:
            {cache: false, template: scatter, x: tokens, y: shared}
      meta:
        threads: 2
        memory_gb: 4
        gpus: 0
        minutes: 15
        gpu: {threads: 8, memory_gb: 64, gpus: 1, minutes: 240}

  example:
    desc: One claim about one latent, carried to its receipt and report
    cmd: python -m sae_audit.studies.example
    deps:
      - examples/pronoun/cases.csv
      - examples/pronoun/claim.yaml
      - src/sae_audit/arrays.py
      - src/sae_audit/audit/execute.py
      - src/sae_audit/audit/journal.py
      - src/sae_audit/audit/planning.py
      - src/sae_audit/audit/request.py
      - src/sae_audit/audit/rig.py
      - src/sae_audit/audit/shelf.py
      - src/sae_audit/audit/tokenwise.py
      - src/sae_audit/battery/bootstrap.py
      - src/sae_audit/battery/candidates.py
      - src/sae_audit/battery/coverage.py
      - src/sae_audit/battery/detector.py
      - src/sae_audit/battery/direction.py
      - src/sae_audit/battery/fidelity.py
      - src/sae_audit/battery/geometry.py
      - src/sae_audit/battery/insertion.py
      - src/sae_audit/battery/interactions.py
      - src/sae_audit/battery/necessity.py
      - src/sae_audit/battery/operating_point.py
      - src/sae_audit/battery/perturbation.py
      - src/sae_audit/battery/probe.py
      - src/sae_audit/battery/random_directions.py
      - src/sae_audit/battery/rates.py
      - src/sae_audit/battery/rivals.py
      - src/sae_audit/battery/run.py
      - src/sae_audit/battery/sample.py
      - src/sae_audit/battery/sampling.py
      - src/sae_audit/battery/scan.py
      - src/sae_audit/battery/specificity.py
      - src/sae_audit/battery/stability.py
      - src/sae_audit/battery/sufficiency.py
      - src/sae_audit/battery/warning_value.py
      - src/sae_audit/dictionaries/directory.py
      - src/sae_audit/dictionaries/groups.py
      - src/sae_audit/dictionaries/lens.py
      - src/sae_audit/dictionaries/loading.py
      - src/sae_audit/dictionaries/pairing.py
      - src/sae_audit/dictionaries/protocol.py
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/progress.py
      - src/sae_audit/promotion/causes.py
      - src/sae_audit/promotion/checks.py
      - src/sae_audit/promotion/issue.py
      - src/sae_audit/promotion/monitor_decision.py
      - src/sae_audit/promotion/rule.py
      - src/sae_audit/promotion/sentence.py
      - src/sae_audit/records/case_row.py
      - src/sae_audit/records/case_set.py
      - src/sae_audit/records/cases.py
      - src/sae_audit/records/claim.py
      - src/sae_audit/records/digest.py
      - src/sae_audit/records/estimate.py
      - src/sae_audit/records/evidence.py
      - src/sae_audit/records/expiry.py
      - src/sae_audit/records/model_files.py
      - src/sae_audit/records/prompt.py
      - src/sae_audit/records/receipt.py
      - src/sae_audit/records/splits.py
      - src/sae_audit/records/spool.py
      - src/sae_audit/records/table.py
      - src/sae_audit/records/text.py
      - src/sae_audit/records/thresholds.py
      - src/sae_audit/records/verdict.py
      - src/sae_audit/report/charts.py
      - src/sae_audit/report/excerpt.py
      - src/sae_audit/report/page.py
      - src/sae_audit/report/templates
      - src/sae_audit/studies/example.py
      - src/sae_audit/studies/stage.py
      - src/sae_audit/subjects/capture.py
      - src/sae_audit/subjects/engines/attention.py
      - src/sae_audit/subjects/engines/choice.py
      - src/sae_audit/subjects/engines/forest.py
      - src/sae_audit/subjects/engines/hooked.py
      - src/sae_audit/subjects/engines/linear.py
      - src/sae_audit/subjects/engines/packed.py
      - src/sae_audit/subjects/engines/passes.py
      - src/sae_audit/subjects/engines/protocol.py
      - src/sae_audit/subjects/engines/stack.py
      - src/sae_audit/subjects/loading.py
      - src/sae_audit/subjects/perturbation.py
      - src/sae_audit/subjects/processing.py
      - src/sae_audit/subjects/protocol.py
      - src/sae_audit/subjects/scoring.py
      - src/sae_audit/subjects/sites.py
      - src/sae_audit/subjects/tokens.py
      - src/sae_audit/subjects/transformer.py
      - src/sae_audit/subjects/transformer_trial.py
      - src/sae_audit/subjects/unit_bases.py
      - work/dictionaries/cpu/headline
    outs:
      - examples/pronoun/receipt.json: {cache: false}
      - examples/pronoun/report.html: {cache: false}
      - work/runs/example.json
    meta: {threads: 2, memory_gb: 3, gpus: 0, minutes: 5}

  monitor_prepare:
    desc: Train the small assistant, score the cases with the verifier, and train dictionaries
    cmd: python -m sae_audit.studies.monitor.prepare
    deps:
      - src/sae_audit/arrays.py
      - src/sae_audit/battery/rates.py
      - src/sae_audit/dictionaries/fitting.py
      - src/sae_audit/dictionaries/kernels.py
      - src/sae_audit/dictionaries/saving.py
      - src/sae_audit/dictionaries/settings.py
      - src/sae_audit/dictionaries/shards.py
      - src/sae_audit/dictionaries/step.py
      - src/sae_audit/dictionaries/trainer.py
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/progress.py
      - src/sae_audit/records/estimate.py
      - src/sae_audit/records/model_files.py
      - src/sae_audit/records/prompt.py
      - src/sae_audit/records/text.py
      - src/sae_audit/records/thresholds.py
      - src/sae_audit/studies/monitor/assistant.py
      - src/sae_audit/studies/monitor/cases.py
      - src/sae_audit/studies/monitor/dictionaries.py
      - src/sae_audit/studies/monitor/drafting.py
      - src/sae_audit/studies/monitor/muon.py
      - src/sae_audit/studies/monitor/params.py
      - src/sae_audit/studies/monitor/prepare.py
      - src/sae_audit/studies/monitor/reading.py
      - src/sae_audit/studies/monitor/task.py
      - src/sae_audit/studies/monitor/verifier.py
      - src/sae_audit/studies/monitor/writers.py
      - src/sae_audit/studies/stage.py
      - src/sae_audit/studies/wheel.py
      - src/sae_audit/subjects/capture.py
      - src/sae_audit/subjects/engines
      - src/sae_audit/subjects/loading.py
      - src/sae_audit/subjects/perturbation.py
      - src/sae_audit/subjects/protocol.py
      - src/sae_audit/subjects/scoring.py
      - src/sae_audit/subjects/sites.py
      - src/sae_audit/subjects/tokens.py
      - src/sae_audit/subjects/transformer.py
      - src/sae_audit/subjects/transformer_trial.py
      - src/sae_audit/subjects/unit_bases.py
      - work/wheel/sae_probes.whl
    params: [monitor.setting]
    outs:
      - results/monitor/cases.jsonl: {cache: false}
      - results/monitor/setting.json: {cache: false}
      - work/monitor
      - work/runs/monitor_prepare.json
    meta: {threads: 2, memory_gb: 3, gpus: 0, minutes: 15}

  monitor_audit:
    desc: Decide whether a latent may watch each assistant, then steer it and update the model
    cmd: python -m sae_audit.studies.monitor.audit
    deps:
      - src/sae_audit/arrays.py
      - src/sae_audit/audit/execute.py
      - src/sae_audit/audit/journal.py
      - src/sae_audit/audit/planning.py
      - src/sae_audit/audit/request.py
      - src/sae_audit/audit/rig.py
      - src/sae_audit/audit/shelf.py
      - src/sae_audit/battery
      - src/sae_audit/dictionaries/directory.py
      - src/sae_audit/dictionaries/groups.py
      - src/sae_audit/dictionaries/lens.py
      - src/sae_audit/dictionaries/loading.py
      - src/sae_audit/dictionaries/pairing.py
      - src/sae_audit/dictionaries/protocol.py
      - src/sae_audit/errors.py
      - src/sae_audit/files.py
      - src/sae_audit/monitor/licence.py
      - src/sae_audit/progress.py
      - src/sae_audit/promotion
      - src/sae_audit/records/case_row.py
      - src/sae_audit/records/case_set.py
      - src/sae_audit/records/cases.py
      - src/sae_audit/records/claim.py
      - src/sae_audit/records/digest.py
      - src/sae_audit/records/estimate.py
      - src/sae_audit/records/evidence.py
      - src/sae_audit/records/expiry.py
      - src/sae_audit/records/model_files.py
      - src/sae_audit/records/prompt.py
      - src/sae_audit/records/receipt.py
      - src/sae_audit/records/splits.py
      - src/sae_audit/records/spool.py
      - src/sae_audit/records/table.py
      - src/sae_audit/records/text.py
      - src/sae_audit/records/thresholds.py
      - src/sae_audit/records/verdict.py
      - src/sae_audit/studies/monitor/assistant.py
      - src/sae_audit/studies/monitor/audit.py
      - src/sae_audit/studies/monitor/candidates.py
      - src/sae_audit/studies/monitor/detectors.py
      - src/sae_audit/studies/monitor/drafting.py
      - src/sae_audit/studies/monitor/muon.py
      - src/sae_audit/studies/monitor/params.py
      - src/sae_audit/studies/monitor/reading.py
      - src/sae_audit/studies/monitor/remembering.py
      - src/sae_audit/studies/monitor/steering.py
      - src/sae_audit/studies/monitor/task.py
      - src/sae_audit/studies/monitor/update.py
      - src/sae_audit/studies/monitor/writers.py
      - src/sae_audit/studies/stage.py
      - src/sae_audit/subjects/capture.py
      - src/sae_audit/subjects/engines
      - src/sae_audit/subjects/loading.py
      - src/sae_audit/subjects/perturbation.py
      - src/sae_audit/subjects/processing.py
      - src/sae_audit/subjects/protocol.py
      - src/sae_audit/subjects/scoring.py
      - src/sae_audit/subjects/sites.py
      - src/sae_audit/subjects/tokens.py
      - src/sae_audit/subjects/transformer.py
      - src/sae_audit/subjects/transformer_trial.py
      - src/sae_audit/subjects/unit_bases.py
      - results/monitor/cases.jsonl
      - work/monitor
    params: [monitor]
    outs:
      - results/monitor/claims: {cache: false}
      - results/monitor/receipts: {cache: false}
      - results/monitor/detectors.csv: {cache: false}
      - results/monitor/recall_by_load.csv: {cache: false}
      - results/monitor/steering.csv: {cache: false}
      - work/runs/monitor_audit.json
    metrics:
      - results/monitor/summary.json: {cache: false}
    meta: {threads: 2, memory_gb: 4, gpus: 0, minutes: 15}

  census:
    foreach: ${profiles}
    do:
      desc: Audit the best-looking latent for each of a fixed list of letters and concepts
      cmd: python -m sae_audit.studies.census ${item}
      deps:
        - src/sae_audit/absorption/behaviour.py
        - src/sae_audit/absorption/measure.py
        - src/sae_audit/absorption/probes.py
        - src/sae_audit/absorption/projection.py
        - src/sae_audit/absorption/rates.py
        - src/sae_audit/absorption/splitting.py
        - src/sae_audit/absorption/task.py
        - src/sae_audit/arrays.py
        - src/sae_audit/audit/execute.py
        - src/sae_audit/audit/journal.py
        - src/sae_audit/audit/planning.py
        - src/sae_audit/audit/request.py
        - src/sae_audit/audit/rig.py
        - src/sae_audit/audit/shelf.py
        - src/sae_audit/battery/bootstrap.py
        - src/sae_audit/battery/candidates.py
        - src/sae_audit/battery/coverage.py
        - src/sae_audit/battery/detector.py
        - src/sae_audit/battery/direction.py
        - src/sae_audit/battery/fidelity.py
        - src/sae_audit/battery/geometry.py
        - src/sae_audit/battery/insertion.py
        - src/sae_audit/battery/interactions.py
        - src/sae_audit/battery/necessity.py
        - src/sae_audit/battery/operating_point.py
        - src/sae_audit/battery/perturbation.py
        - src/sae_audit/battery/probe.py
        - src/sae_audit/battery/random_directions.py
        - src/sae_audit/battery/rates.py
        - src/sae_audit/battery/rivals.py
        - src/sae_audit/battery/run.py
        - src/sae_audit/battery/sample.py
        - src/sae_audit/battery/sampling.py
        - src/sae_audit/battery/scan.py
        - src/sae_audit/battery/specificity.py
        - src/sae_audit/battery/stability.py
        - src/sae_audit/battery/sufficiency.py
        - src/sae_audit/battery/warning_value.py
        - src/sae_audit/dictionaries/corpus.py
        - src/sae_audit/dictionaries/directory.py
        - src/sae_audit/dictionaries/groups.py
        - src/sae_audit/dictionaries/lens.py
        - src/sae_audit/dictionaries/loading.py
        - src/sae_audit/dictionaries/pairing.py
        - src/sae_audit/dictionaries/protocol.py
        - src/sae_audit/errors.py
        - src/sae_audit/files.py
        - src/sae_audit/progress.py
        - src/sae_audit/promotion/causes.py
        - src/sae_audit/promotion/checks.py
        - src/sae_audit/promotion/issue.py
        - src/sae_audit/promotion/monitor_decision.py
        - src/sae_audit/promotion/rule.py
        - src/sae_audit/promotion/sentence.py
        - src/sae_audit/records/case_row.py
        - src/sae_audit/records/case_set.py
        - src/sae_audit/records/cases.py
        - src/sae_audit/records/claim.py
        - src/sae_audit/records/digest.py
        - src/sae_audit/records/estimate.py
        - src/sae_audit/records/evidence.py
        - src/sae_audit/records/expiry.py
        - src/sae_audit/records/model_files.py
        - src/sae_audit/records/prompt.py
        - src/sae_audit/records/receipt.py
        - src/sae_audit/records/splits.py
        - src/sae_audit/records/spool.py
        - src/sae_audit/records/table.py
        - src/sae_audit/records/text.py
        - src/sae_audit/records/thresholds.py
        - src/sae_audit/records/verdict.py
        - src/sae_audit/studies/census
        - src/sae_audit/studies/seed_overlap/paths.py
        - src/sae_audit/studies/stage.py
        - src/sae_audit/studies/wheel.py
        - src/sae_audit/subjects/capture.py
        - src/sae_audit/subjects/engines/attention.py
        - src/sae_audit/subjects/engines/choice.py
        - src/sae_audit/subjects/engines/forest.py
        - src/sae_audit/subjects/engines/hooked.py
        - src/sae_audit/subjects/engines/linear.py
        - src/sae_audit/subjects/engines/packed.py
        - src/sae_audit/subjects/engines/passes.py
        - src/sae_audit/subjects/engines/protocol.py
        - src/sae_audit/subjects/engines/stack.py
        - src/sae_audit/subjects/loading.py
        - src/sae_audit/subjects/perturbation.py
        - src/sae_audit/subjects/processing.py
        - src/sae_audit/subjects/protocol.py
        - src/sae_audit/subjects/scoring.py
        - src/sae_audit/subjects/sites.py
        - src/sae_audit/subjects/tokens.py
        - src/sae_audit/subjects/transformer.py
        - src/sae_audit/subjects/transformer_trial.py
        - src/sae_audit/subjects/unit_bases.py
        - work/corpus/${item}
        - work/dictionaries/${item}/headline
        - work/wheel/sae_probes.whl
      params:
        - census.roll
        - census.${item}
        - seed_overlap.model
      outs:
        - results/census/${item}/entries.csv: {cache: false}
        - results/census/${item}/funnel.csv: {cache: false}
        - results/census/${item}/receipts: {cache: false}
        - results/census/${item}/unmet.csv: {cache: false}
        - work/census/${item}
        - work/runs/census@${item}.json
      metrics:
        - results/census/${item}/summary.json: {cache: false}
      meta:
        threads: 2
        memory_gb: 4
        gpus: 0
        minutes: 15
        gpu: {threads: 8, memory_gb: 64, gpus: 1, minutes: 120}

  absorption:
    foreach: ${profiles}
    do:
      desc: First-letter latents, their holes, and the latents that absorb them
      cmd: python -m sae_audit.studies.absorption ${item}
      deps:
        - src/sae_audit/absorption
        - src/sae_audit/arrays.py
        - src/sae_audit/battery/rates.py
        - src/sae_audit/dictionaries/directory.py
        - src/sae_audit/dictionaries/lens.py
        - src/sae_audit/dictionaries/loading.py
        - src/sae_audit/dictionaries/pairing.py
        - src/sae_audit/dictionaries/protocol.py
        - src/sae_audit/errors.py
        - src/sae_audit/files.py
        - src/sae_audit/progress.py
        - src/sae_audit/records/claim.py
        - src/sae_audit/records/estimate.py
        - src/sae_audit/records/model_files.py
        - src/sae_audit/records/prompt.py
        - src/sae_audit/records/text.py
        - src/sae_audit/records/thresholds.py
        - src/sae_audit/studies/absorption.py
        - src/sae_audit/studies/seed_overlap/paths.py
        - src/sae_audit/studies/stage.py
        - src/sae_audit/subjects/capture.py
        - src/sae_audit/subjects/engines
        - src/sae_audit/subjects/loading.py
        - src/sae_audit/subjects/perturbation.py
        - src/sae_audit/subjects/processing.py
        - src/sae_audit/subjects/protocol.py
        - src/sae_audit/subjects/scoring.py
        - src/sae_audit/subjects/sites.py
        - src/sae_audit/subjects/tokens.py
        - src/sae_audit/subjects/transformer.py
        - src/sae_audit/subjects/transformer_trial.py
        - src/sae_audit/subjects/unit_bases.py
        - work/dictionaries/${item}
      params:
        - seed_overlap.model
        - absorption.${item}
      outs:
        - results/absorption/${item}/dictionaries.csv: {cache: false}
        - results/absorption/${item}/holes.csv: {cache: false}
        - results/absorption/${item}/leads.csv: {cache: false}
        - results/absorption/${item}/letters.csv: {cache: false}
        - results/absorption/${item}/planted.csv: {cache: false}
        - results/absorption/${item}/premises.csv: {cache: false}
        - work/runs/absorption@${item}.json
      metrics:
        - results/absorption/${item}/summary.json: {cache: false}
      meta:
        threads: 2
        memory_gb: 4
        gpus: 0
        minutes: 15
        gpu: {threads: 8, memory_gb: 32, gpus: 1, minutes: 120}

  figures:
    desc: Draw the figures, and write the tables and values that the paper reads
    cmd: python -m pipeline.figures --record
    deps:
      - pipeline/figures.py
      - src/sae_audit/errors.py
      - src/sae_audit/figures
      - src/sae_audit/files.py
      - src/sae_audit/studies/stage.py
      - results
    outs:
      - paper/figures: {cache: false}
      - paper/tables: {cache: false}
      - paper/values: {cache: false}
      - work/runs/figures.json
    meta: {threads: 1, memory_gb: 2, gpus: 0, minutes: 5}

  paper:
    desc: Check the prose against the results, and render it
    cmd: python -m pipeline.paper --record
    deps:
      - pipeline/dag.py
      - pipeline/paper
      - pipeline/published.py
      - src/sae_audit/errors.py
      - src/sae_audit/figures/style.py
      - src/sae_audit/files.py
      - src/sae_audit/studies/stage.py
      - paper/_quarto.yml
      - paper/figures
      - paper/paper.qmd
      - paper/published
      - paper/references
      - paper/sections
      - paper/style
      - paper/tables
      - paper/values
    outs:
      - paper/paper.pdf: {cache: false}
      - paper/paper.html
      - work/runs/paper.json
    meta: {threads: 1, memory_gb: 2, gpus: 0, minutes: 5}

plots:
  - leak_sweep:
      x: gamma_leak
      y:
        results/known_world/leak_sweep.csv: [variance_explained, d0_necessity, d3_necessity, d3_specificity]
      title: The known world as the leak varies

artifacts:
  census:
    path: results/census/cpu/entries.csv
    type: result
    desc: The verdicts on the best-looking latent for each letter and concept
  planted-faults:
    path: results/planted_faults/summary.json
    type: result
    desc: The error rates of the battery and of its rivals
  known-world:
    path: results/known_world/summary.json
    type: result
    desc: The audit of a world whose features are known
  seed-overlap:
    path: results/seed_overlap/cpu/pairs.csv
    type: result
    desc: The share of latents that each pair of dictionaries has in common
  absorption:
    path: results/absorption/cpu/letters.csv
    type: result
    desc: Holes and absorption for each dictionary and letter
  monitor:
    path: results/monitor/summary.json
    type: result
    desc: The promotion decision for each candidate monitor
  paper:
    path: paper/paper.pdf
    type: paper
