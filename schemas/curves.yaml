# A row for each key, on the stimuli of its curve's headline. A point that is not `common` had too few of them.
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
  common: {dtype: bool}
  trials: {dtype: float64, nullable: true, greater_than_or_equal_to: 0}
  stimuli: {dtype: int64, greater_than_or_equal_to: 0}
  score: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  score_low: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  score_high: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  it: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  it_low: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  it_high: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  few_trials: {dtype: bool}
  estimated: {dtype: bool}
