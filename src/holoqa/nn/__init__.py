"""The torch modules: the holographic layer and the networks built on it."""

from holoqa.errors import needs_extra

with needs_extra("train"):
    from holoqa.nn.embedding import HolographicBinding, HolographicEmbedding

__all__ = ["HolographicBinding", "HolographicEmbedding"]
