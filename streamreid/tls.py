"""Certificates for outgoing connections."""

import ssl
from pathlib import Path

from streamreid.errors import InputError


def client_context(ca_file: Path | None, cert_file: Path | None = None, key_file: Path | None = None) -> ssl.SSLContext:
    """It checks the server's certificate and name, against `ca_file` or else the system's authorities."""
    file = ca_file
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if file := cert_file:
            context.load_cert_chain(file, key_file, password="")  # or OpenSSL would prompt for one
    except OSError as error:
        raise InputError(f"cannot use the certificate {file}: {error.strerror}") from error
    return context
