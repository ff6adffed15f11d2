"""What speech sounds are: their spellings and features. Nothing here knows of files or frames."""
