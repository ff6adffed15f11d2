"""Page templates and styles."""
