"""The runner that plays attacks against defenders, its loop, and where defenders run."""
