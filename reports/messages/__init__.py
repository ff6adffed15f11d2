"""A catalogue of translations for each language."""
