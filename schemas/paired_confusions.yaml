# A row for each comparison, stimulus and response, over the matched strata with equal weight.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true, required: false}
  date: {dtype: "datetime64[ns]", nullable: true, required: false}
  ear: {dtype: str, nullable: true, required: false, isin: [L, R, both]}
  condition: {dtype: str, nullable: true, required: false}
  test: {dtype: str, nullable: true, required: false}
  level: {dtype: float64, nullable: true, required: false}
  compared: {dtype: str, isin: ["condition", "date", "ear"]}
  baseline: {dtype: str}
  against: {dtype: str}
  baseline_date: {dtype: "datetime64[ns]", nullable: true}
  against_date: {dtype: "datetime64[ns]", nullable: true}
  stimulus: {dtype: str}
  response: {dtype: str, nullable: true}
  share_baseline: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
  share_against: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
