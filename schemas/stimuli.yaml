# A row for each key and stimulus.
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
  kind: {dtype: str, nullable: true, required: false, isin: [consonant, vowel]}  # for the phonemes of words
  stimulus: {dtype: str}
  trials: {dtype: float64, nullable: true, greater_than_or_equal_to: 0}
  error: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  error_low: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  error_high: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  entropy: {dtype: float64, greater_than_or_equal_to: 0}
  scatter: {dtype: float64, nullable: true, greater_than_or_equal_to: 0}
  no_response_share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  angle_degrees: {dtype: float64, in_range: {min_value: 0, max_value: 90}}
  audibility: {dtype: str, isin: ["audible", "inaudible", "undetermined"]}
  p_value: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
