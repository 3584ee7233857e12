"""Text to a syntax tree with exact spans. Knows no meaning."""
