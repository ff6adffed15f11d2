# A row for each item, PLSI fit, group and response.
schema_type: dataframe
coerce: true
columns:
  unit: {dtype: str, isin: ["token", "stimulus"]}
  item: {dtype: str}
  n_groups: {dtype: int64, greater_than_or_equal_to: 0}
  group: {dtype: int64, greater_than_or_equal_to: 0}
  prior: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  divergence: {dtype: float64, greater_than_or_equal_to: 0}
  converged: {dtype: bool}
  response: {dtype: str, nullable: true}
  correct: {dtype: bool}
  share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
