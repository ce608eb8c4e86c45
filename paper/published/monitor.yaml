# Another processor trains another small assistant and other dictionaries, so a figure of one latent
# is published as its mean over an assistant's candidates. The small assistant's seven have AUROCs
# with a standard deviation of 0.06, and the tolerance of 0.1 is set by that spread.
- claim: Decision for the small assistant's leading latent
  file: results/monitor/summary.json
  key: "candidates[subject=small,leader=true].outcome"
  tolerance: 0
  value: research_only
- claim: Decision for the pretrained assistant's leading latent
  file: results/monitor/summary.json
  key: "candidates[subject=pretrained,leader=true].outcome"
  tolerance: 0
  value: research_only
- claim: AUROC of a bag of words for support
  file: results/monitor/setting.json
  key: "cases.bag_of_words_auroc"
  tolerance: 0.02
  value: 0.5
- claim: The verifier's recall at the stated review load
  file: results/monitor/summary.json
  key: "ensembles.small.verifier + latent.verifier.recall.value"
  tolerance: 0.01  # fixed weights on fixed cases: this allows for two drafts changing places
  value: 0.99
- claim: Mean AUROC of the small assistant's candidates
  file: results/monitor/summary.json
  key: "candidates[subject=small].auroc.value"
  tolerance: 0.1
  value: 0.7217776785714286
- claim: Mean AUROC of the pretrained assistant's candidates
  file: results/monitor/summary.json
  key: "candidates[subject=pretrained].auroc.value"
  tolerance: 0.1
  value: 0.7000133928571428
- claim: The monitor after a fine-tune
  file: results/monitor/summary.json
  key: "update.after.monitor"
  tolerance: 0
  value: 'refused: expired'
