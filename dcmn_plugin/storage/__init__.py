"""Files that appear whole, and their checksums."""
