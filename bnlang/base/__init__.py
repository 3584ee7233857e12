"""What every layer needs: errors and their places, files, limits."""
