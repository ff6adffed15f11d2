# A row for each item, cluster and response.
schema_type: dataframe
coerce: true
columns:
  unit: {dtype: str, isin: ["token", "stimulus"]}
  item: {dtype: str}
  cluster: {dtype: int64, greater_than_or_equal_to: 0}
  members: {dtype: int64, greater_than_or_equal_to: 0}
  entropy: {dtype: float64, greater_than_or_equal_to: 0}
  response: {dtype: str, nullable: true}
  correct: {dtype: bool}
  share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
