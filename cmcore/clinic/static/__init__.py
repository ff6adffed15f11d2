"""The page's scripts and styles, which are served as they are."""
