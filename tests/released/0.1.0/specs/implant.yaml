# For a clinic that follows implant users with one matrix a visit. One or two pages for an ear.
version: 1
scope: patient
title: Implant speech perception report
paper: A4
header: [name, date_of_birth, clinician]
signature: true

sections:
  - blocks:
      - {kind: findings, hardest: 0}
      - headline

  - per_ear: true
    blocks:
      - history
      - {kind: heat_map, width: half}
      - {kind: features, width: half}
      - {kind: hardest_sounds, title: Main confusions, count: 4}
      - reference

  - blocks:
      - {kind: methods, brief: true}
