"""Word, HTML, Markdown, PDF and text, each as the same blocks."""
