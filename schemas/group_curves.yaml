# Points along the curve that is fitted to each group's mean scores in each condition.
schema_type: dataframe
coerce: true
columns:
  group: {dtype: str, nullable: true}
  condition: {dtype: str, nullable: true}
  snr: {dtype: float64}
  score: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
