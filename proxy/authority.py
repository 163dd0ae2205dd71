"""This install's certificate authority.

The keys are P-256: a handshake costs a fraction of one with RSA, and so does each host's certificate.
"""

import ipaddress
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from filelock import FileLock

from storage.errors import UserError
from storage.files import write_atomically
from storage.home import Home

AUTHORITY_DAYS = 3650
HOST_DAYS = 180


def certificate_path(home: Home) -> Path:
    """The public certificate, which browsers are asked to trust."""
    return home.data / "ca" / "adprune-ca.pem"


def _draft(subject: x509.Name, key: ec.EllipticCurvePrivateKey, days: int) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))  # a phone's clock may be behind
        .not_valid_after(now + timedelta(days=days))
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )


def _new_authority() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    # Two installs must not share a name: browsers look an issuer up by it.
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"adprune {os.urandom(4).hex()}")])
    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    certificate = (
        _draft(name, key, AUTHORITY_DAYS)
        .issuer_name(name)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(pem)


class Authority:
    """Loads the authority, making it on first use."""

    def __init__(self, home: Home) -> None:
        folder = home.folder("ca")
        private = folder / "private-key.pem"
        try:
            with FileLock(folder / ".lock"):
                if not private.exists():
                    write_atomically(private, _new_authority())
            stored = private.read_bytes()
            key = serialization.load_pem_private_key(stored, None)
            self.certificate = x509.load_pem_x509_certificate(stored)
        except OSError as error:
            raise UserError(f"Cannot use {folder}: {error.strerror}.") from error
        except ValueError as error:
            raise UserError(f"{private} is damaged. Delete it, and trust the new certificate.") from error
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self._key = key
        self._key_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key())
        self.host_key = ec.generate_private_key(ec.SECP256R1())
        self.pem = self.certificate.public_bytes(serialization.Encoding.PEM)
        self.path = certificate_path(home)
        if not self.path.exists() or self.path.read_bytes() != self.pem:
            write_atomically(self.path, self.pem)

    def issue(self, host: str) -> x509.Certificate:
        name: x509.GeneralName
        try:
            name = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            name = x509.DNSName(host.rstrip(".").encode("idna").decode())
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, host[-64:])])
        return (
            _draft(subject, self.host_key, HOST_DAYS)
            .issuer_name(self.certificate.subject)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .add_extension(self._key_id, critical=False)
            .sign(self._key, hashes.SHA256())
        )
