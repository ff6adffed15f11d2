# A row for each pair of conditions and kind of move.
schema_type: dataframe
coerce: true
columns:
  baseline: {dtype: str}
  against: {dtype: str}
  unit: {dtype: str, isin: ["token", "stimulus"]}
  move: {dtype: str, isin: ["Best", "Worst", "Neutral", "Improved", "Degraded"]}
  count: {dtype: int64, greater_than_or_equal_to: 0}
  share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  chance_share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
