"""Adds the digests of a stdlib module's files to the table of those that our functions stand in for.

    python tools/record_stdlib_digests.py PATH/TO/stdlib

Keep the result only if tests/test_stdlib.py then passes with PUPPET_STDLIB set to that folder.
"""

import sys
from pathlib import Path

from language_puppet.functions.stdlib import NAMES, source_digest, verified
from language_puppet.functions.stdlib.registry import OLDER

lines = []
for name in sorted(NAMES):
    path = Path(
        sys.argv[1], "lib/puppet", "parser/functions" if name in OLDER else "functions", name.replace("::", "/") + ".rb"
    )
    digests = verified.VERIFIED.get(name, "").split() + (
        [source_digest(path.read_bytes().decode())] if path.exists() else []
    )
    lines.append(f'    "{name}": "{" ".join(dict.fromkeys(digests))}",\n')
header = '"""The digests of the Ruby files that each function was tested against. A script in tools/ writes this."""\n'
Path(verified.__file__).write_text(header + "\nVERIFIED = {\n" + "".join(lines) + "}\n")
