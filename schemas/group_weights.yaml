# P(group given row), for each row of clusters and each PLSI fit.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true, required: false}
  date: {dtype: "datetime64[ns]", nullable: true, required: false}
  ear: {dtype: str, nullable: true, required: false, isin: [L, R, both]}
  condition: {dtype: str, nullable: true, required: false}
  snr: {dtype: float64, nullable: true, required: false, greater_than_or_equal_to: -150}
  test: {dtype: str, nullable: true, required: false}
  level: {dtype: float64, nullable: true, required: false}
  item: {dtype: str}
  cluster: {dtype: int64, greater_than_or_equal_to: 0}
  n_groups: {dtype: int64, greater_than_or_equal_to: 0}
  group: {dtype: int64, greater_than_or_equal_to: 0}
  weight: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
