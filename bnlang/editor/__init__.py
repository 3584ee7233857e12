"""Support for text editors: the language server, and colours."""
