"""Train a reader."""

from holoqa.errors import needs_extra

with needs_extra("train"):
    import torch  # noqa: F401, I001
    import onnx  # noqa: F401  (export needs it: better to learn that before training than after)
