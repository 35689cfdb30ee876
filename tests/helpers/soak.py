"""What lets `tools/soak` run the fault tests for longer, and count what they did."""

import json
import os

SEED = int(os.environ.get("SOAK_SEED", 0))
IS_LONG = "SOAK_TALLY" in os.environ


def tally(**counts):
    """Add to the figures. A test calls this only after its assertions have held."""
    if IS_LONG:
        with open(os.environ["SOAK_TALLY"], "a") as file:
            file.write(json.dumps(counts) + "\n")
