"""Diagrams: `scene` says what to show, `dot` writes it as DOT, `render` lays that out, `draw` saves the file."""
