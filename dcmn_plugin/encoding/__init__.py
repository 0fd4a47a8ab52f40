"""Passages to the tensors that the papers' equations take."""

from dcmn_plugin.encoding.embedder import ChatEmbedder, TransformerEmbedder
from dcmn_plugin.encoding.row_embedder import Embedder

__all__ = ["ChatEmbedder", "Embedder", "TransformerEmbedder"]
