# The scores that each ear's curve was fitted to, and points along the curve, which are `fitted`.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true, required: false}
  date: {dtype: "datetime64[ns]", nullable: true, required: false}
  ear: {dtype: str, nullable: true, required: false, isin: [L, R, both]}
  condition: {dtype: str, nullable: true, required: false}
  test: {dtype: str, nullable: true, required: false}
  level: {dtype: float64, nullable: true, required: false}
  fitted: {dtype: bool}
  snr: {dtype: float64}
  score: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  low: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  high: {dtype: float64, nullable: true, in_range: {min_value: 0, max_value: 1}}
  adaptive: {dtype: bool}
  estimated: {dtype: bool}
