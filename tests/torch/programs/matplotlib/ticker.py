def MultipleLocator(base):
    return None
