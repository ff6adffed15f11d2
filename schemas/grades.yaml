# A row for each audiogram: the mean of 0.5, 1, 2 and 4 kHz, and its WHO 2021 grade.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true}
  date: {dtype: "datetime64[ns]", nullable: true}
  ear: {dtype: str, nullable: true, isin: [L, R, both]}
  average: {dtype: float64, nullable: true, in_range: {min_value: -20, max_value: 130}}
  grade: {dtype: str, nullable: true, isin: ["normal", "mild", "moderate", "moderately severe", "severe", "profound", "complete"]}
  reason: {dtype: str, nullable: true}
