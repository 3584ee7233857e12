"""The `.bn` language: text -> syntax tree -> declarations -> distributions -> Network, and back to text."""
