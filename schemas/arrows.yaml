# A row for each pair of conditions and arrow category, over token-ear pairs.
schema_type: dataframe
coerce: true
columns:
  baseline: {dtype: str}
  against: {dtype: str}
  arrow: {dtype: str, isin: ["no error", "↓↓", "↓↑", "↑↓", "↑↑", "tied"]}
  count: {dtype: int64, greater_than_or_equal_to: 0}
  share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  chance_share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
