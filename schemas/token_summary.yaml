# A row for each item and condition, over the ears that have every condition.
schema_type: dataframe
coerce: true
columns:
  unit: {dtype: str, isin: ["token", "stimulus"]}
  item: {dtype: str}
  condition: {dtype: str, nullable: true}
  snrs: {dtype: str, nullable: true}
  ears: {dtype: int64, greater_than_or_equal_to: 0}
  trials: {dtype: float64, greater_than_or_equal_to: 0}
  ears_with_errors: {dtype: int64, greater_than_or_equal_to: 0}
  error: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  entropy: {dtype: float64, greater_than_or_equal_to: 0}
  entropy_trend: {dtype: str, nullable: true, isin: ["↓", "↑", "="]}
  confusions: {dtype: str, nullable: true}
  both_ears: {dtype: int64, greater_than_or_equal_to: 0}
  ears_differ: {dtype: int64, greater_than_or_equal_to: 0}
