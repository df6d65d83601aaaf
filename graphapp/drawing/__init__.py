"""Layout and export formats. Nothing here imports Django."""
