# A row for each group and pair of stimuli.
schema_type: dataframe
coerce: true
columns:
  group: {dtype: str, nullable: true}
  stimulus: {dtype: str}
  other: {dtype: str}
  angle_degrees: {dtype: float64, in_range: {min_value: 0, max_value: 90}}
