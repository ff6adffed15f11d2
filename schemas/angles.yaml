# A row for each pair of conditions and token: the listeners' angles to the correct answer, in degrees.
schema_type: dataframe
coerce: true
columns:
  baseline: {dtype: str}
  against: {dtype: str}
  token: {dtype: str}
  listeners: {dtype: int64, greater_than_or_equal_to: 0}
  mean_baseline: {dtype: float64, in_range: {min_value: 0, max_value: 90}}
  mean_against: {dtype: float64, in_range: {min_value: 0, max_value: 90}}
  sd_baseline: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 90}}
  sd_against: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 90}}
