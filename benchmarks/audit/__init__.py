"""How often the audit's findings are right."""
