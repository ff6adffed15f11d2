# The token-ear pairs in each arrow category, by ear, stimulus and token.
schema_type: dataframe
coerce: true
columns:
  baseline: {dtype: str}
  against: {dtype: str}
  by: {dtype: str, isin: ["ear", "stimulus", "token"]}
  item: {dtype: str}
  arrow: {dtype: str, isin: ["no error", "↓↓", "↓↑", "↑↓", "↑↑", "tied"]}
  count: {dtype: int64, greater_than_or_equal_to: 0}
