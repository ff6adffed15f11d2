# A row for each visit and measure, on the SNR and stimuli that the common visits share.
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
  measure: {dtype: str}
  common: {dtype: bool}
  stimuli: {dtype: int64, greater_than_or_equal_to: 0}
  value: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  low: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  high: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  all_stimuli: {dtype: bool}  # false where some of the visit's stimuli were left out for that
