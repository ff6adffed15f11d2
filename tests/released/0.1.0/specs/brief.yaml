# One page: the findings, the headline figures and the audiogram.
version: 1
scope: patient
title: Speech perception summary
paper: A4
header: [name, date_of_birth, clinician]
signature: true

sections:
  - blocks:
      - {kind: findings, hardest: 2}
      - headline
      - audiogram
      - {kind: methods, brief: true}
