"""One file for each family of models. A model's `__init__` reads its config and asks for its weights."""
