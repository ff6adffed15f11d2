"""Computes what a spec needs, hands patients to an executor and writes the files."""
