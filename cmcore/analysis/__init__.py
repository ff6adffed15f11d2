"""Validated frames in, tidy result frames out, by way of the core."""
