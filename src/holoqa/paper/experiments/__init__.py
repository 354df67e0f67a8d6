"""The experiments that train a network."""

import holoqa.training  # noqa: F401  (it names the extra to install if torch is missing)
