"""`python -m shapelab` is the same as `shapelab`."""

from shapelab.cli.app import app

if __name__ == "__main__":
    app(prog_name="shapelab")
