"""The page's Jinja2 templates."""
