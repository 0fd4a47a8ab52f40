"""What a model finds in a long text."""
