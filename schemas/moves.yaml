# A row for each ear, SNR and item tested in both conditions.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true, required: false}
  date: {dtype: "datetime64[ns]", nullable: true, required: false}
  ear: {dtype: str, nullable: true, required: false, isin: [L, R, both]}
  snr: {dtype: float64, nullable: true, required: false, greater_than_or_equal_to: -150}
  test: {dtype: str, nullable: true, required: false}
  level: {dtype: float64, nullable: true, required: false}
  baseline: {dtype: str}
  against: {dtype: str}
  unit: {dtype: str, isin: ["token", "stimulus"]}
  item: {dtype: str}
  cluster_baseline: {dtype: int64, greater_than_or_equal_to: 0}
  cluster_against: {dtype: int64, greater_than_or_equal_to: 0}
  move: {dtype: str, isin: ["Best", "Worst", "Neutral", "Improved", "Degraded"]}
