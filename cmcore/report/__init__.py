"""A spec and result frames in, HTML and PDF out. Selects rows and computes no statistic."""
