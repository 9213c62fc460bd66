"""Where a model's files come from, and where downloaded ones are kept."""
