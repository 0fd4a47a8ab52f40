"""Who named a server decides what it may be sent. Files hold only plain text, so none can forge that."""

import os
import re
from urllib.parse import urlsplit

from allennlp.common.checks import ConfigurationError

KEY_VARIABLE = "DCMN_API_KEY"
_SERVED = re.compile(r"(?:(?P<name>.+?)@)??(?P<url>(?i:https?)://[^/?#]+(?:/[^?#]*)?/v1)/?(?P<rest>[?#].*)?")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class NamedByUser(str):
    """The address in MODEL itself."""


class NamedByConfig(str):
    """The address in a config that is given as MODEL, and may be a stranger's."""


def split_served(model: str) -> tuple[str | None, NamedByUser] | None:
    """The two parts of `NAME@URL` or `URL`. None for any other kind of model."""
    if not (match := _SERVED.fullmatch(model)):
        return None
    if match["rest"] or "@" in match["url"].split("/")[2]:  # MODEL is printed in reports and errors
        raise ConfigurationError(f"a server's URL takes no password or query; put its key in {KEY_VARIABLE}")
    return match["name"], NamedByUser(match["url"])


def key_for(url: str) -> str:
    """The key, which may be empty. Refuses a server that the user has not agreed to."""
    try:
        host, _ = urlsplit(url).hostname, urlsplit(url).port
    except ValueError as error:
        raise ConfigurationError(f"{url} is not a server's address: {error}") from None
    if isinstance(url, NamedByUser):
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ConfigurationError(f"{KEY_VARIABLE} holds a character that no key has")
        return key
    if isinstance(url, NamedByConfig) and host in _THIS_MACHINE and "@" not in url:
        return ""
    raise ConfigurationError(
        f"this model would send your questions to {url}, which you have not named. "
        "To use that server, give URL, NAME@URL or CONFIG.jsonnet@URL as the model"
    )


def check_one_keyholder(*models: str) -> None:
    hosts = {urlsplit(parts[1]).netloc.lower() for parts in map(split_served, models) if parts}
    if len(hosts) > 1 and os.environ.get(KEY_VARIABLE):
        raise ConfigurationError(
            f"{KEY_VARIABLE} is one server's key, and would go to both {' and '.join(sorted(hosts))}; "
            "unset it, or use them in separate runs"
        )
