"""Brings the generated files up to date."""

from heimdall.cli.reference.files import CHECKOUT, write_files

for path in write_files(CHECKOUT):
    print(path)
