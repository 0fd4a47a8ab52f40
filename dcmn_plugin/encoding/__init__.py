"""Passages to the tensors that the papers' equations take."""

from dcmn_plugin.encoding.chat_embedder import ChatEmbedder
from dcmn_plugin.encoding.embedder import TransformerEmbedder
from dcmn_plugin.encoding.row_embedder import Embedder

__all__ = ["ChatEmbedder", "Embedder", "TransformerEmbedder"]
