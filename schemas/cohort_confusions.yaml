# The mean responses to an item at each SNR, over the ears that the common SNRs share.
schema_type: dataframe
coerce: true
columns:
  item: {dtype: str}
  condition: {dtype: str, nullable: true}
  snr: {dtype: float64, nullable: true, greater_than_or_equal_to: -150}
  common: {dtype: bool}
  ears: {dtype: int64, greater_than_or_equal_to: 0}
  response: {dtype: str, nullable: true}
  correct: {dtype: bool}
  share: {dtype: float64, in_range: {min_value: 0, max_value: 1}}
