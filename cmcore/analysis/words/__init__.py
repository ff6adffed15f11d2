"""Word lists and sentences that were answered freely (docs/words.md)."""
