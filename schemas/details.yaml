# A row for each test that says how it was given. `level_given` is its level as typed.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true, required: false}
  date: {dtype: "datetime64[ns]", nullable: true, required: false}
  ear: {dtype: str, nullable: true, required: false, isin: [L, R, both]}
  condition: {dtype: str, nullable: true, required: false}
  test: {dtype: str, nullable: true, required: false}
  level: {dtype: float64, nullable: true, required: false}
  level_given: {dtype: str, nullable: true}
  list: {dtype: str, nullable: true}
  map: {dtype: str, nullable: true}
  transducer: {dtype: str, nullable: true}
  notes: {dtype: str, nullable: true}
