# How many matched rows lie nearest each H(Pe) curve.
schema_type: dataframe
coerce: true
columns:
  item: {dtype: str}
  condition: {dtype: str, nullable: true}
  curve: {dtype: str}
  count: {dtype: int64, greater_than_or_equal_to: 0}
