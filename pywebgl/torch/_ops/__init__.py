"""The operators. A name that is not known yet is looked for in these files, in this order."""

FILES: tuple[str, ...] = (
    *("creation", "views", "pointwise", "arithmetic", "reductions", "generators", "sampling", "joining"),
    *("comparisons", "products", "indexing", "aliases", "cumulative", "sorting", "statistics", "signals"),
    *("matrices", "gamma"),
)
