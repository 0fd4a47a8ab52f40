import argparse
import filecmp
import shutil
from pathlib import Path

from allennlp.commands import Subcommand

from dcmn_plugin.models.ready import starter_root
from dcmn_plugin.storage.whole_files import whole_file

STARTER_FOLDERS = ("training_configs", "fixtures/sample")


@Subcommand.register("init")
class Init(Subcommand):
    requires_plugins = False

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Copy the training configs and the sample data into a folder."
        example = "Example: allennlp init my-project"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        subparser.add_argument("folder", type=Path, help="made if missing; files already in it are kept")
        subparser.set_defaults(func=init)
        return subparser


def init(args: argparse.Namespace) -> None:
    root = starter_root()
    for source in sorted(path for name in STARTER_FOLDERS for path in (root / name).rglob("*.*")):
        target = args.folder / source.relative_to(root)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(target) as partial:
                shutil.copyfile(source, partial)
        elif not filecmp.cmp(source, target, shallow=False):
            print(f"Kept {target}, which differs from the shipped file.")
    print(f"Next, in {args.folder}: allennlp predict fast fixtures/sample/question.jsonl")
