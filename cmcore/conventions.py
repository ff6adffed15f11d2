"""Thresholds that the analysis and the reports must agree on (docs/methods.md)."""

FEW_TRIALS = 5  # with fewer for each sound, IT and a row's entropy are not to be trusted
MUCH_SILENCE = 0.2  # above this share of no-responses, silence can pass for information
