"""`python -m yoke` is the `yoke` command."""

from _yoke_command import main

if __name__ == "__main__":
    main()
