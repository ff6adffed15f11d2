# A row for each patient. Any other column is text for the report header.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, unique: true}
