from dcmn_plugin.data.readers.auto import AutoReader
from dcmn_plugin.data.readers.cnn_dailymail import CnnDailyMailReader
from dcmn_plugin.data.readers.dream import DreamReader
from dcmn_plugin.data.readers.exam_text import ExamTextReader
from dcmn_plugin.data.readers.folders import PickedFiles
from dcmn_plugin.data.readers.gift import GiftReader
from dcmn_plugin.data.readers.logiqa import LogiQaReader
from dcmn_plugin.data.readers.mcscript import MCScriptReader
from dcmn_plugin.data.readers.mctest import MCTestReader
from dcmn_plugin.data.readers.moodle_xml import MoodleXmlReader
from dcmn_plugin.data.readers.multiple_choice import MultipleChoiceReader, parse_passage
from dcmn_plugin.data.readers.multiple_choice_table import MultipleChoiceTableReader
from dcmn_plugin.data.readers.passage_reader import PassageReader, PassageSample, passage_of, to_instance
from dcmn_plugin.data.readers.qti import QtiReader
from dcmn_plugin.data.readers.race import RaceReader
from dcmn_plugin.data.readers.story_cloze import StoryClozeReader

__all__ = [
    "AutoReader",
    "CnnDailyMailReader",
    "DreamReader",
    "ExamTextReader",
    "GiftReader",
    "LogiQaReader",
    "MCScriptReader",
    "MCTestReader",
    "MoodleXmlReader",
    "MultipleChoiceReader",
    "MultipleChoiceTableReader",
    "PassageReader",
    "PassageSample",
    "PickedFiles",
    "QtiReader",
    "RaceReader",
    "StoryClozeReader",
    "parse_passage",
    "passage_of",
    "to_instance",
]
