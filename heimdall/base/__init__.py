"""Small helpers that know nothing about Heimdall's features and load in well under a millisecond."""
