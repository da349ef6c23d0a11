"""The parts of Hiera that need more than an environment: the global layer, keys, and Python."""

import base64
import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs7
from helpers import error_of, notices, run
from shapes import HIERA

from language_puppet.testing.oracle import write_files


def test_the_global_layer_comes_first(tmp_path):
    write_files(tmp_path, {"hiera.yaml": HIERA, "data/common.yaml": "k: [global]"})
    files, settings = {"hiera.yaml": HIERA, "data/common.yaml": "k: [own]"}, {"hiera_config": f"{tmp_path}/hiera.yaml"}
    assert notices("notice(lookup(k, Array, unique))", files, settings=settings) == ["[global, own]"]


def test_a_backend_in_python():
    def backend(key, options, context):
        return context.interpolate(options["prefix"] + "%{facts.n}") if key == "k" else context.not_found()

    files = {"hiera.yaml": "version: 5\nhierarchy: [{name: own, lookup_key: backend, options: {prefix: p}}]"}
    site = "notice(lookup(k), lookup(other, Any, first, none))"
    assert notices(site, files, {"n": 1}, functions={"backend": backend}) == ["p1 none"]


def test_data_with_a_bom_reads_as_clean_data_with_a_warning():
    warning, notice = run("notice(lookup(k))", {"hiera.yaml": HIERA, "data/common.yaml": "\ufeffk: v\r\n"}).logs
    assert (warning.level, "BOM" in warning.message, notice.message) == ("warning", True, "v")


def test_hocon_whose_order_is_unknown_is_unsupported():
    config = "version: 5\nhierarchy: [{name: h, data_hash: hocon_data, path: c.conf}]"
    files = {"hiera.yaml": config, "data/c.conf": "a { x = 1 }\nb = ${a} { y = 2 }"}
    assert error_of("lookup(b)", files).kind == "unsupported"


@pytest.fixture
def encrypted(tmp_path):
    key, name, day = rsa.generate_private_key(65537, 2048), x509.Name([]), datetime.datetime(2020, 1, 1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, day, day).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    write_files(tmp_path, {"public.pem": certificate.public_bytes(pem), "private.pem": private})
    envelope = pkcs7.PKCS7EnvelopeBuilder().set_data(b"hunter2").add_recipient(certificate)
    value = base64.b64encode(envelope.encrypt(serialization.Encoding.DER, [])).decode()
    keys = f"pkcs7_public_key: {tmp_path}/public.pem, pkcs7_private_key: {tmp_path}/private.pem"
    level = f"name: secrets, lookup_key: eyaml_lookup_key, path: s.eyaml, options: {{{keys}}}"
    return {"hiera.yaml": f"version: 5\nhierarchy: [{{{level}}}]", "data/s.eyaml": f"k:\n  - ENC[PKCS7,{value}]"}


def test_eyaml(encrypted):
    assert notices("notice(lookup(k))", encrypted) == ["[hunter2]"]


def test_eyaml_without_its_key(encrypted, tmp_path):
    (tmp_path / "private.pem").unlink()
    assert "private.pem" in error_of("lookup(k)", encrypted).message
    (shown,) = notices("notice(lookup(k))", encrypted, settings={"eyaml_placeholder": True})
    assert shown.startswith("[<encrypted ")


@pytest.mark.parametrize("call", ["lookup('pw.x')", "lookup('pw', Any, 'hash')"])
def test_an_error_does_not_show_a_value_that_would_become_sensitive(call):
    files = {
        "hiera.yaml": "version: 5\nhierarchy: [{name: both, paths: [a.yaml, b.yaml]}]",
        "data/a.yaml": "pw: hunter2\nlookup_options: {pw: {convert_to: Sensitive}}",
        "data/b.yaml": "pw: hunter3",
    }
    message = error_of(f"notice({call})", files).message
    assert "String" in message and "hunter" not in message
