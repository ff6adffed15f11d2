"""`python -m cmcore`."""

from cmcore.cli.main import main

if __name__ == "__main__":
    main()
