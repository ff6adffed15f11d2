# A row for each key, stimulus and response that occurred.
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
  response: {dtype: str, nullable: true}
  count: {dtype: float64, greater_than_or_equal_to: 0}
  share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  unusual: {dtype: bool}
  proportional: {dtype: bool}
