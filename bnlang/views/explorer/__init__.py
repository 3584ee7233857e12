"""The live explorer. `serve` listens, `app` answers the page in `static`, and `watch` follows the model's file."""
