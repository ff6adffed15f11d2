"""Files and frames in, validated frames out."""
