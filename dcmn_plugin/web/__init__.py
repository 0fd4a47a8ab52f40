"""Pages: the two reports, and the server's. Jinja escapes every text, so a user's stays text."""
