"""A shipped config, with a tiny encoder and fixtures in place of downloads and datasets."""

from allennlp.common import Params

from tests.helpers import FIXTURES, QUESTIONS

FAMILY_IN_NAME = {"t5": "t5", "xlnet": "xlnet", "deberta": "deberta-v2", "Instruct": "chat", "": "bert"}
DATA = {"auto": QUESTIONS, "multiple_choice": QUESTIONS, "multiple_choice_table": FIXTURES / "table"}


def tiny_config(path, encoders, parser, folder):
    config = Params.from_file(path)
    model, reader = config["model"], config["dataset_reader"]["type"]
    config["train_data_path"] = config["validation_data_path"] = str(DATA.get(reader, FIXTURES / reader))
    config["trainer"]["num_epochs"] = 1
    if "embedder" in model:
        embedder = model["embedder"]
        family = next(family for word, family in FAMILY_IN_NAME.items() if word in embedder["model_name"])
        embedder["model_name"] = encoders[family]
        if embedder.get("train_top_layers", None):
            embedder["train_top_layers"] = 1
        if "shared_layers" in embedder.get("layout", ()):
            embedder["layout"]["shared_layers"] = 1
    if "text_field_embedder" in model:
        own, embedder = config["dataset_reader"], model["text_field_embedder"]["token_embedders"]["tokens"]
        for part in own["tokenizer"], own["token_indexers"]["tokens"], embedder:
            if "model_name" in part:
                part["model_name"] = encoders["bert"]
        model = embedder
    if "features" in model:
        model["features"]["parser"] = parser
    if "pretrained_file" in model:
        model["pretrained_file"] = str(folder / "glove.txt")
        (folder / "glove.txt").write_text("the" + " 0.5" * 100)
    return config
