# A row for each trial, or for `count` alike. A null response is a no-response, and an infinite snr is quiet.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true}
  date: {dtype: "datetime64[ns]", nullable: true}
  ear: {dtype: str, nullable: true, isin: [L, R, both]}
  condition: {dtype: str, nullable: true}
  snr: {dtype: float64, nullable: true, greater_than_or_equal_to: -150}
  sitting: {dtype: str, nullable: true}
  token: {dtype: str, nullable: true}
  stimulus: {dtype: str}
  response: {dtype: str, nullable: true}
  count: {dtype: float64, greater_than_or_equal_to: 0}
  proportional: {dtype: bool}
  test: {dtype: str}
