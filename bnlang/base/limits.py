"""Sizes past which input is refused. All are far above real models."""

MOST_FILE_BYTES = 500_000_000
MOST_VARIABLES = 1_000_000
MOST_STATES = 1_000_000
MOST_TABLE_ENTRIES = 50_000_000
