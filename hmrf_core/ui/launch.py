"""Start the app, as `hmrf` does."""

import os

from hmrf_core.files.assets import asset

EXAMPLE = "HMRF_EXAMPLE"
"""The environment variable that names the example to open where the address names no project."""
OPEN_BROWSER = "HMRF_OPEN_BROWSER"
"""The environment variable that is 1 if the server should open a browser once it listens."""


def launch(example: str | None = None, port: int | None = None) -> None:
    """Serve the app on localhost until interrupted, and open it in the browser."""
    from streamlit.web.cli import main

    if example is not None:
        os.environ[EXAMPLE] = example
    os.environ.setdefault(OPEN_BROWSER, "1")
    options = [] if port is None else [f"--server.port={port}"]
    main(["run", str(asset("app.py")), *options], standalone_mode=False)
