"""The built-in report specs."""
