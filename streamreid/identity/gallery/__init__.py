"""The only writer of stays and identities."""
