"""`python -m pywebgl` is the `pywebgl` command. The wheel that pages load leaves this file out."""

from ._tools.commands.command import main

if __name__ == "__main__":
    main()
