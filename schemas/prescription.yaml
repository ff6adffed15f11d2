# A row for each audiogram and NAL frequency. An empty gain has its reason, and `note` says what a gain assumes.
schema_type: dataframe
coerce: true
columns:
  patient: {dtype: str, nullable: true}
  date: {dtype: "datetime64[ns]", nullable: true}
  ear: {dtype: str, nullable: true, isin: [L, R, both]}
  frequency: {dtype: int64, in_range: {min_value: 100, max_value: 20000}}
  threshold: {dtype: float64, nullable: true, in_range: {min_value: -20, max_value: 130}}
  interpolated: {dtype: bool}
  gain: {dtype: float64, nullable: true, greater_than_or_equal_to: 0}
  rule: {dtype: str, nullable: true, isin: ["NAL-R", "NAL-RP"]}
  reason: {dtype: str, nullable: true}
  air_bone_gap: {dtype: float64, nullable: true, greater_than_or_equal_to: 0}
  note: {dtype: str, nullable: true}
