# A row for each group of listeners, with the choices that the cohort's tables were made with.
schema_type: dataframe
coerce: true
columns:
  group: {dtype: str, nullable: true}
  patients: {dtype: int64, greater_than_or_equal_to: 0}
  ears: {dtype: int64, greater_than_or_equal_to: 0}
  trials: {dtype: float64, greater_than_or_equal_to: 0}
  snrs: {dtype: str, nullable: true}
  adaptive: {dtype: bool}
  between: {dtype: str, nullable: true}
  unit: {dtype: str, isin: ["patient", "ear"]}
  clusters: {dtype: int64, greater_than_or_equal_to: 1}
