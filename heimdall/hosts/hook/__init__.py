"""The one program that agent hosts call: a payload in, at most one answer out."""
