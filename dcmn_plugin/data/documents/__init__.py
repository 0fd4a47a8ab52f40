"""Documents, as paragraphs of text."""
