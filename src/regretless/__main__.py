"""Lets `python -m regretless` run the command."""

from regretless.cli import main

if __name__ == "__main__":
    main()
