# One report on a whole study, with the analyses of Scheidiger (2013). docs/cohort.md explains them.
version: 1
scope: cohort
title: Cohort report
paper: A4

analysis:
  unit: patient  # or ear, to count a person's two ears as independent
  clusters: 4
  groups: [3, 4]  # PLSI's triangle and tetrahedron; auto chooses by held-out likelihood

sections:
  - blocks:
      - cohort_effect
      - error_curves
      - {kind: condition_scatter, width: half}
      - {kind: audibility, width: half}
      - anova
      - arrows
      - angles
      - token_differences
      - moves
      - {kind: token_summary, count: 16}
      - methods

  - new_page: true
    blocks:
      - {kind: token_pages, count: 3}  # or name them, as in items: [f101_ba]
