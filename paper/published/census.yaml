# Another processor trains slightly different dictionaries, whose best latents differ. A tolerance is
# two binomial standard errors at the worst case of an even chance: 5 of 26 letters, and 4 of 20
# concepts. Between two processors the mediators differed by 5, so they get 8; no other count
# differed by more than 3.
- claim: Letters whose latent looks right in its top examples
  file: results/census/cpu/funnel.csv
  key: "[family=letters,reader=latent,claim=label].pass"
  tolerance: 5
  value: 25.0
- claim: Letters whose latent is a detector
  file: results/census/cpu/funnel.csv
  key: "[family=letters,reader=latent,claim=detector].pass"
  tolerance: 5
  value: 5.0
- claim: Letters whose latent is a mediator
  file: results/census/cpu/funnel.csv
  key: "[family=letters,reader=latent,claim=mediator].pass"
  tolerance: 8
  value: 24.0
- claim: Letters whose latent is a control
  file: results/census/cpu/funnel.csv
  key: "[family=letters,reader=latent,claim=control].pass"
  tolerance: 5
  value: 26.0
- claim: Letters whose latent is a mechanism
  file: results/census/cpu/funnel.csv
  key: "[family=letters,reader=latent,claim=mechanism].pass"
  tolerance: 5
  value: 5.0
- claim: Letters whose probe is a detector
  file: results/census/cpu/funnel.csv
  key: "[family=letters,reader=probe,claim=detector].pass"
  tolerance: 5
  value: 20.0
- claim: Concepts whose latent looks right in its top examples
  file: results/census/cpu/funnel.csv
  key: "[family=concepts,reader=latent,claim=label].pass"
  tolerance: 4
  value: 6.0
- claim: Concepts whose latent is a detector
  file: results/census/cpu/funnel.csv
  key: "[family=concepts,reader=latent,claim=detector].pass"
  tolerance: 4
  value: 4.0
