"""The one way from a record to a question, for JSON, tables and Python objects alike."""
