"""What real OpenTofu makes of our output, or Terraform with TERRAFORM=PREFIX/bin/terraform.

Providers come from PREFIX/plugins, beside PREFIX/bin.
"""

import json
import os
import shutil
import subprocess
import tempfile
import unicodedata
from pathlib import Path

import pytest
from helpers import EXAMPLES, command
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from language_puppet import Compiler
from language_puppet.terraform import MODULES, from_catalog, write_folder

PROGRAM = os.environ.get("TERRAFORM", "tofu")
pytestmark = pytest.mark.needs(PROGRAM)
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "12"))


def tofu(folder, *arguments):
    offline = os.environ | {"CHECKPOINT_DISABLE": "1"}  # or Terraform asks its makers for a newer version
    line = [PROGRAM, *arguments, "-no-color"]
    done = subprocess.run(line, cwd=folder, env=offline, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def initialise(folder):
    """An override names the provider as the folder of plugins does, so that nothing is downloaded."""
    plugins = Path(shutil.which(PROGRAM)).resolve().parent.parent / "plugins"
    source = next(plugins.glob("*/hashicorp/local")).relative_to(plugins).as_posix()
    override = {"terraform": {"required_providers": {"local": {"source": source}}}}
    (folder / "offline_override.tf.json").write_text(json.dumps(override))
    tofu(folder, "init", f"-plugin-dir={plugins}")


def applied(folder):
    """What `apply` printed, and the outputs."""
    tofu(folder, "fmt", "-check", "-diff")
    shown = tofu(folder, "apply", "-auto-approve", "-input=false")
    return shown, {name: each["value"] for name, each in json.loads(tofu(folder, "output", "-json")).items()}


def write(folder, form, site, **variables):
    (folder / "manifests").mkdir()
    (folder / "manifests/site.pp").write_text(site)
    with Compiler(folder, modules=MODULES, cache=False) as compiler:
        write_folder(
            folder, from_catalog(compiler.get_catalog("n", parameters=variables).unwrap()).unwrap().target.finish(form)
        )


@pytest.mark.parametrize(("form", "other"), [("hcl", "json"), ("json", "hcl")])
def test_the_example_validates_applies_and_then_has_nothing_to_do(tmp_path, form, other):
    line = ("terraform", EXAMPLES / "terraform", "--node", "shop", "--out", tmp_path, "--format")
    assert command(*line, form).returncode == 0
    initialise(tmp_path)
    tofu(tmp_path, "validate")
    shown, outputs = applied(tmp_path)
    tofu(tmp_path, "plan", "-detailed-exitcode")
    inventory = "[web]\nweb1 id={web1}\nweb2 id={web2}\n".format(**outputs["servers"])
    assert outputs["inventory"] == (tmp_path / "inventory.ini").read_text() == inventory
    assert outputs["database"] == {"engine": "postgres", "password": "only-an-example"}
    assert "only-an-example" not in shown
    assert command(*line, other).returncode == 0
    tofu(tmp_path, "plan", "-detailed-exitcode")


@pytest.mark.parametrize("form", ["hcl", "json"])
def test_blocks_aliases_barriers_and_files(tmp_path, form):
    site = r"""
    terraform::provider { ['local', 'local.second']: }
    class a { 25.each |$n| { terraform::resource { "terraform_data.a${n}": } } }
    class b { 25.each |$n| { file { "b${n}": content => "e\u0301 ${n}", mode => '0600' } } }
    include a, b
    Class['a'] -> Class['b']
    terraform::resource {
      'local_file.bytes':
        provider   => 'local.second',
        lifecycle  => { ignore_changes => ['file_permission'], prevent_destroy => false },
        attributes => { filename => 'bytes', content_base64 => terraform::file(Binary('/wA='), true) };
      'terraform_data.block':
        lifecycle  => { ignore_changes => 'all' },
        attributes => { connection => terraform::block({ host => 'unused' }) };
    }
    terraform::output { 'o': value => 1, description => '${a} $${b} "c"', require => Class['a'] }"""
    write(tmp_path, form, site)
    initialise(tmp_path)
    applied(tmp_path)
    tofu(tmp_path, "plan", "-detailed-exitcode")
    assert (tmp_path / "bytes").read_bytes() == b"\xff\0"
    assert ((tmp_path / "b7").read_text("utf-8"), (tmp_path / "b7").stat().st_mode & 0o777) == ("e\u0301 7", 0o600)


@pytest.mark.parametrize("form", ["hcl", "json"])
def test_count_and_for_each(tmp_path, form):
    site = """
    terraform::resource {
      'terraform_data.two':   attributes => { count => 2, for_each => undef, input => Sensitive('hidden') };
      'terraform_data.keys':  attributes => { count => undef, input => { a => 1, b => 2 } };
      'terraform_data.keyed': attributes => { for_each => terraform::ref('terraform_data.keys', 'input') };
    }
    terraform::output {
      'second': value => terraform::ref('terraform_data.two', '[1].output');
      'keyed':  value => terraform::ref('terraform_data.keyed');
    }"""
    write(tmp_path, form, site)
    shown, outputs = applied(tmp_path)
    assert (outputs["second"], list(outputs["keyed"]), 'second = "hidden"' in shown) == ("hidden", ["a", "b"], False)


PIECES = [*'$%{}~"\\\n\r\t\0\x7f\x85 a=#\u0301\u0600\u2028\ufeff\ufffd\U0001f600', "${", "%{", "$${", "%%{", "//"]
PIECES += ["for", "null", "true", "if", "\\u0041", "<<EOT", "@tf:t.a/id:0123456789abcdef"]
TEXTS = (st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=8)).map(
    lambda text: unicodedata.normalize("NFC", text)
)
NUMBERS = st.integers(-(2**63), 2**63 - 1) | st.floats(-1e15, 1e15)
VALUES = st.recursive(
    TEXTS | NUMBERS | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=10,
)
ROUND_TRIP = """
terraform::resource { 'terraform_data.a': attributes => { input => '|' } }
$bar = terraform::ref('terraform_data.a', 'output')
$joined = $texts.map |$text| { "${text}${bar}${text}" }
terraform::output {
  'values':        value => $values;
  'secret':        value => Sensitive($values);
  'texts':         value => $texts;
  'keys':          value => Hash($texts.map |$text| { [$text, 1] });
  'files':         value => $texts.map |$text| { terraform::file($text) };
  'joined':        value => $joined;
  'joined_keys':   value => Hash($joined.map |$text| { [$text, 1] });
  'secret_keys':   value => Sensitive(Hash($texts.map |$text| { [$text, [{ $bar => $text }]] }));
  'joined_secret': value => Sensitive($joined);
}"""


@pytest.mark.parametrize("form", ["hcl", "json"])
@settings(max_examples=ROUNDS, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(VALUES, min_size=20, max_size=30), st.lists(TEXTS, min_size=20, max_size=30))
@example([{}, [], [[]], -1, 1e-7], [unicodedata.normalize("NFC", a + b) for a in PIECES for b in ["", *PIECES]])
def test_any_value_comes_back_unchanged(form, values, texts):
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), form, ROUND_TRIP, values=values, texts=texts)
        _, outputs = applied(folder)
    joined = [f"{text}|{text}" for text in texts]
    assert outputs["values"] == outputs["secret"] == values
    assert outputs["texts"] == outputs["files"] == texts
    assert outputs["secret_keys"] == {text: [{"|": text}] for text in texts}
    assert outputs["joined"] == outputs["joined_secret"] == joined
    assert (outputs["keys"], outputs["joined_keys"]) == (dict.fromkeys(texts, 1), dict.fromkeys(joined, 1))
