# The mean error of each token, over the ears that have it in every condition.
schema_type: dataframe
coerce: true
columns:
  condition: {dtype: str, nullable: true}
  snr: {dtype: float64, nullable: true, greater_than_or_equal_to: -150}
  stimulus: {dtype: str}
  token: {dtype: str}
  ears: {dtype: int64, greater_than_or_equal_to: 0}
  error: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
