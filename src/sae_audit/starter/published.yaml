# {link}
# Say what you believe, and what would change your mind, before you see a result.
statement: This latent detects PROPERTY and mediates BEHAVIOUR.
defeater: Recall under 0.8 on unseen cases, or no effect on BEHAVIOUR once the residual is kept.
sae: {sae}
latents: [{latent}]
cases: cases.csv     # its rows only show the format: replace them
model: {model}
positions: last      # or "every" token of the focus
# A mechanism needs other dictionaries of this site, trained with the same weight processing.
# `sae-audit train` reads raw weights; for processed ones, name other releases or use sae-lens.
# alternatives: [dictionaries/seed0]
