"""Self-contained HTML pages: `page` is the shell, `charts` the geometry, `run` a search's page."""
