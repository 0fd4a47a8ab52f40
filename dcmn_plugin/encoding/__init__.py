"""Passages to the tensors that the papers' equations take."""

from dcmn_plugin.encoding.embedder import Embedder, TransformerEmbedder

__all__ = ["Embedder", "TransformerEmbedder"]
