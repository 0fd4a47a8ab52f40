"""Builds the package with the unmodified AllenNLP release inside it.

AllenNLP cannot be a plain dependency, because it pins versions of torch and transformers that no
longer install. The rest of the project's metadata is in pyproject.toml.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

ALLENNLP_VERSION = "2.10.1"
ALLENNLP_SHA256 = "d840f2cb285ded77f48fbe5c8f52fe955dc48d4462cae2baf4668eca10dd42fb"
ALLENNLP_ENTRY = "dcmn_plugin/_host/allennlp"
STARTER_FOLDERS = ["training_configs", "fixtures/sample"]


def unpack_allennlp(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        requirement = scratch / "requirement.txt"
        requirement.write_text(f"allennlp=={ALLENNLP_VERSION} --hash=sha256:{ALLENNLP_SHA256}\n")
        download = ["download", "--no-deps", "--only-binary", ":all:", "-r", requirement, "-d", scratch]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
            wheel.extractall(scratch)
        shutil.copy(scratch / f"allennlp-{ALLENNLP_VERSION}.dist-info" / "LICENSE", scratch / "allennlp")
        shutil.copytree(scratch / "allennlp", target, dirs_exist_ok=True)


class BuildWithAllenNlp(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            unpack_allennlp(Path(ALLENNLP_ENTRY, "_upstream"))
            return
        unpack_allennlp(Path(self.build_lib, "allennlp", "_upstream"))
        for folder in STARTER_FOLDERS:
            target = Path(self.build_lib, "dcmn_plugin", "_starter", folder)
            shutil.copytree(folder, target, dirs_exist_ok=True)


setup(
    packages=[
        "allennlp",
        *find_packages(include=["dcmn_plugin*"], exclude=["dcmn_plugin._host.allennlp*"]),
    ],
    py_modules=["dcmn_start"],
    package_dir={"allennlp": ALLENNLP_ENTRY},
    package_data={
        "dcmn_plugin": ["py.typed"],
        "dcmn_plugin.commands": ["help.txt"],
        "dcmn_plugin.pages": ["*.html"],
    },
    include_package_data=False,
    cmdclass={"build_py": BuildWithAllenNlp},
)
