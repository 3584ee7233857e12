"""Networks and answers as people see them: summaries, tables and diagrams."""
