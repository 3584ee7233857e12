"""Other programs' files: one module for each format, and the builder that their readers share."""
