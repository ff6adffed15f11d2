"""Tables that describe a group of patients."""
