"""The pandera schema of each table, and the JSON Schema of a report spec."""
