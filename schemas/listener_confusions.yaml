# Each ear's responses to an item, over the SNRs that all the ears share, with equal weight.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true, required: false}
  date: {dtype: "datetime64[ns]", nullable: true, required: false}
  ear: {dtype: str, nullable: true, required: false, isin: [L, R, both]}
  condition: {dtype: str, nullable: true, required: false}
  test: {dtype: str, nullable: true, required: false}
  level: {dtype: float64, nullable: true, required: false}
  unit: {dtype: str, isin: ["token", "stimulus"]}
  item: {dtype: str}
  snrs: {dtype: str, nullable: true}
  trials: {dtype: float64, greater_than_or_equal_to: 0}
  error: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  entropy: {dtype: float64, greater_than_or_equal_to: 0}
  angle_degrees: {dtype: float64, in_range: {min_value: 0, max_value: 90}}
  response: {dtype: str, nullable: true}
  correct: {dtype: bool}
  share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
