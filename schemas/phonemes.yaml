# Each phoneme of each word or sentence that was played.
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
  trial: {dtype: int64, greater_than_or_equal_to: 1}
  stimulus: {dtype: str}
  response: {dtype: str, nullable: true}
  count: {dtype: float64, greater_than_or_equal_to: 0}
  word: {dtype: int64, greater_than_or_equal_to: 1}
  position: {dtype: str, isin: [initial, vowel, medial, final]}
  phoneme: {dtype: str}
  heard: {dtype: str, nullable: true}  # null if left out or not scored, and "?" if only marked wrong
  correct: {dtype: boolean, nullable: true}  # null if not scored
