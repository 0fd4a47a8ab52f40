"""Any model behind an OpenAI-compatible server. docs/served.md explains it."""

from dcmn_plugin.models.served.client import ServerError
from dcmn_plugin.models.served.scorer import ServedScorer

__all__ = ["ServedScorer", "ServerError"]
