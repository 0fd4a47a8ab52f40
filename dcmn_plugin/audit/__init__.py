"""Examines a question set: its labels, its faults, and the report of both."""

from dcmn_plugin.audit import model_rules, set_rules, slips, spelling, wording_rules
from dcmn_plugin.audit.findings import Case, Finding, rule

__all__ = ["Case", "Finding", "model_rules", "rule", "set_rules", "slips", "spelling", "wording_rules"]
