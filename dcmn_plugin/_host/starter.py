from pathlib import Path


def starter_root() -> Path:
    """Holds the shipped configs and samples. setup.py copies them into the package, unless it is editable."""
    package = Path(__file__).parents[1]
    return package / "_starter" if (package / "_starter").is_dir() else package.parent
