"""`python -m cornerd` is the `cornerd` command, for when pip's scripts are not on the PATH."""

from cornerd_launcher import main

if __name__ == "__main__":
    main()
