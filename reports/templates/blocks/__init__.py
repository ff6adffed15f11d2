"""One template for each kind of block."""
