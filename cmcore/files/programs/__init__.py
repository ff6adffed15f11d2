"""What other programs export."""
