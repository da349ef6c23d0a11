"""Small manifests, most of them odd, on which `check` and the agent must agree."""

import itertools

from language_puppet.catalog.native import CORE_TYPES, RELATIONSHIPS

SCALARS = r"""
'' ; ' ' ; "\n" ; 'x' ; 'a,b' ; 'a:b' ; 'é' ; true ; false ; 'true' ; 'false' ; 'TRUE' ; 'No' ; yes ; "true\n"
default ; 0 ; 1 ; -1 ; 7 ; 644 ; 0.0 ; -0.0 ; 1.0 ; 0.5 ; 1.5 ; -1.5 ; 1e20 ; 1e-7 ; '0' ; '1' ; '-1' ; '-0' ; '+1'
'01' ; '08' ; '0644' ; '00644' ; '000000644' ; '0x1F' ; '0b1' ; '1_0' ; '1.5' ; '1.' ; '.5' ; '1e3' ; '-' ; '1-2'
' 1 ' ; "1\n" ; "x\n1" ; "\n1\n" ; '2w' ; '2W' ; '10m' ; '1kb' ; '1x' ; 'u+x' ; "u+x\n" ; 'A=b' ; '=' ; '/a' ; '/a b'
"/a\n" ; "x\n/a" ; '//a/b' ; '"/a b" c' ; "'/a' b" ; ' /a' ; 'C:/a' ; 'c:\a b' ; '\\\\a\b' ; '\\\\?\a' ; 'C:' ; '~/a'
"x\n~/a" ; '%h/a' ; '.bak' ; "x\n.b" ; 'file:///a' ; 'FILE:/a' ; 'file:a' ; 'file:' ; 'https:?a' ; "x\nfile:/a"
'puppet:///modules/app/real' ; 'ftp://a/b' ; absent ; present ; file ; link ; notlink ; directory ; running ; remote
inf ; none ; md5 ; mtime ; puppet ; daily ; never ; shell ; posix ; minimum ; number ; mon ; Tuesday ; info
'2030-01-01' ; '2 - 4' ; '1:2:3:4-5' ; '25:00-1' ; 'x1-2y' ; 'a 99-2' ; '{md5}d41d8cd98f00b204e9800998ecf8427e' ; /a/
/1/ ; String ; Integer[1, 2] ; Notify['other'] ; Class['main'] ; SemVer('1.0.0') ; Timespan(1) ; Timestamp(1)
URI('file:///a') ; Binary('') ; Binary('/w==') ; Binary('/a', '%s') ; Binary('1', '%s') ; Binary('true', '%s')
Binary('A=b', '%s') ; Deferred('join', [['/a']]) ; {} ; {'a' => 1} ; {'/a' => '/b'} ; {'A=b' => 1} ; []
"""
SHAPES = ("[@]", "[[@]]", "[@, 'x']", "['/a', @]", "[undef, @]", "[@, undef]", "Sensitive(@)", "[Sensitive(@)]")
SHAPES += ("Sensitive([@])",)
VALUES = [each.strip() for line in SCALARS.strip().split("\n") for each in line.split(" ; ")]
FEW = ["''", "'x'", "'/a'", "'C:/a'", "'1'", "1", "true", "false", "[]", "{}", "undef", "Binary('/a', '%s')"]
TITLES = {"file": "ROOT/f", "tidy": "ROOT/f", "exec": "ROOT/run", "resources": "user"}
SHARED = ("alias", "loglevel", "noop", "schedule", "name")
UNJUDGED = """audit provider stage tag checksum_value ignore owner selrange selrole seltype seluser validate_cmd
validate_replacement returns port server attributes forcelocal ia_load_module members message adminfile allow_virtual
category description flavor install_only install_options instance mark package_settings platform responsefile root
status uninstall_options vendor unless_uid binary control flags logonaccount logonpassword manifest pattern restart
start stop auths comment home iterations keys loginclass password password_max_age password_min_age password_warn_days
profiles project roles salt shell uid""".split()
OTHERS = "notify { 'other': }"
LATE, LATE_NOTHING = "Deferred('join', [['ROOT/late']])", "Deferred('flatten')"
PAIRS = {
    "file": {
        "content": [
            "''",
            "'x'",
            "[]",
            "[undef]",
            "false",
            LATE,
            LATE_NOTHING,
            "'{md5}d41d8cd98f00b204e9800998ecf8427e'",
        ],
        "source": ["'ROOT/a'", "[]", LATE],
        "target": ["'ROOT/a'", "notlink", "[]", "[undef]", "false", "1", LATE, LATE_NOTHING],
        "ensure": ["file", "link", "absent", "false", "true", "1", "'ROOT/b'", "[]", "[file, 'ROOT/b']", LATE],
        "checksum": ["none", "mtime", "md5", "'x'", "[none]", "['x', md5]", LATE],
        "recurse": ["remote", "true", "[remote]"],
    },
    "exec": {
        "command": ["'x'", "''", "' '", "['x']", "[]", "[['x']]", "[1]", LATE, f"[{LATE}]"],
        "path": ["'ROOT'", "''", "[]", "false", LATE],
        "provider": ["shell", "posix", "[posix]", "[shell]", LATE],
        "unless": ["'x'", "true", "1", "[1]", "[[1]]", "[[]]", "{}", "[undef]"],
        "refresh": ["'x'", "true", "false", "1", "['x']", "[]"],
    },
    "tidy": {"matches": ["'x'", "[]", "false"], "recurse": ["0", "'0'", "'00'", "0.0", "false", "1", "inf", LATE]},
    "service": {"provider": ["base", "systemd", "init"], "enable": ["'x'", "mask", "manual", "[]"], "ensure": ["'x'"]},
    "user": {"provider": ["useradd", "ldap"], "expiry": ["'x'", "1"], "ensure": ["role", "absent"], "groups": ["''"]},
    "package": {"provider": ["dpkg", "gem", "pip"], "ensure": ["''", "[]", "1", "latest"], "name": ["1", "''"]},
    "schedule": {"repeat": ["2", "'1'", "-1"], "periodmatch": ["number", "distance"], "period": ["never"]},
}
PATHS = [
    "ROOT/a",
    "ROOT/a/",
    "ROOT//a",
    "ROOT/./a",
    "ROOT/b/../a",
    "ROOT/A",
    "ROOT/a/b",
    "ROOT/a/.",
    "/ROOT/a",
    "ROOT/a\n",
]
PATHS += ["ROOT", "/", "//", "/..", "ROOT/a\\b"]
SOURCES = (
    "real real/ /real ./real sub/../real sub sub/ unreal real?x real#x r%65al a#b a%20b a+b a%41 é REAL gone".split()
)
AROUND = "before => Notify[n] } notify { 'n': } ->"
NEAR_MISSES = [  # the agent accepts these
    "exec { 'ROOT/run': cwd => {}, creates => {}, timeout => ['0x1F', x], tries => 1e20, try_sleep => '-0' }",
    "exec { 'a': command => Binary('ROOT/run', '%s'), path => Class['main'] }",
    "file { 'ROOT/f': content => '', target => false, backup => [true, x], mode => Binary('644', '%s') }",
    "file { 'ROOT/f': source => 'puppet:///modules/app/unreal', schedule => never }",
    "file { 'ROOT/f': source => 'puppet:///modules/app/a#b/' }",
    "file { 'ROOT/f': backup => 'b' } filebucket { 'a': alias => Sensitive('b') }",
    "define thing {} thing { 'a': name => 'b' } notify { 'n': before => Thing['b'] }",
    f"user {{ 'a': roles => 'x', {AROUND} user {{ 'x': }}",
    f"user {{ 'a': gid => '010', {AROUND} group {{ 'g': gid => 10 }}",
    f"file {{ 'ROOT/f': ensure => ['ROOT/a', 'ROOT/b'], {AROUND} file {{ 'ROOT/a': }}",
]
FILES = {f"modules/app/files/{name}": "" for name in ("real", "sub/real", "a#b", "a b", "a+b", "a%41", "é")}
FILES["modules/bare/manifests/init.pp"] = ""


def declared(kind, attributes, title=None):
    body = ", ".join(f"{name} => {value}" for name, value in attributes)
    return f"{kind} {{ '{title or TITLES.get(kind, 'a')}': {body} }}"


def values():
    shaped = [shape.replace("@", value) for shape in SHAPES for value in FEW]
    kinds = {name: each for name, each in CORE_TYPES.items() if name not in ("component", "whit")}
    for kind, methods in kinds.items():
        skipped = {*RELATIONSHIPS, *UNJUDGED, *(() if kind in ("notify", "stage") else SHARED[:-1])}
        for name in sorted(methods.puppet_fields - skipped):
            for value in VALUES + shaped:
                yield f"{declared(kind, [(name, value)])} {OTHERS * ('other' in value)}"
    for name, value in itertools.product(SHARED, VALUES + shaped):
        yield f"define thing {{}} {declared('thing', [(name, value)])} {OTHERS}"
        yield f"define thing(${name}) {{}} {declared('thing', [(name, value)])} {OTHERS}"


def pairs():
    for kind, choices in PAIRS.items():
        for names in itertools.chain(*(itertools.combinations(choices, count) for count in (2, 3))):
            for chosen in itertools.product(*map(choices.get, names)):
                yield declared(kind, zip(names, chosen))


def names():
    """What makes two resources one, and what a relationship can call a resource."""
    for one, other in itertools.product(PATHS, repeat=2):
        yield f"file {{ '{one}': ; '{other}': }}"
        yield f"file {{ 'a': path => '{one}' ; 'b': path => '{other}' }}"
        for first in (f"file {{ '{one}': }}", f"file {{ 'a': path => '{one}' }}", f"@file {{ '{one}': }}"):
            yield f"{first} notify {{ 'n': require => File['{other}'] }}"
    spellings = ["'b'", "'B'", "['b']", "Sensitive('b')", "Binary('b', '%s')", LATE, "1", "'1'", "''", "'a'"]
    for kind in (*"exec filebucket group notify package schedule service stage tidy user thing".split(),):
        extra = [("path", "'ROOT'")] * (kind == "exec")
        namevar = {"exec": "command", "tidy": "path"}.get(kind, "name")
        for name, value in itertools.product(dict.fromkeys([namevar, "name", "alias"]), spellings):
            first = f"define thing {{}} {declared(kind, [(name, value), *extra], 'a')}"
            yield f"{first} {declared(kind, extra, 'b')}"
            yield f"{first} {declared(kind, [(name, value), *extra], 'c')}"
            for form, title in itertools.product(("", "@"), "b1"):
                target = first.replace("} ", "} " + form, 1)
                yield f"{target} notify {{ 'n': before => {kind.capitalize()}['{title}'] }}"
            yield f"{first} file {{ 'ROOT/f': schedule => 'b' }}"
            yield f"{first} file {{ 'ROOT/f': backup => 'b' }}"
    targets = [
        "Notify['v']",
        "'Notify[v]'",
        "'notify[v]'",
        "[[Notify['v']], undef]",
        "Sensitive(Notify['v'])",
        "[]",
        "''",
    ]
    holders = ["notify { 'n': # }", "@notify { 'n': # }", "@@notify { 'n': # }", "define t {} t { 'n': # }"]
    holders += ["class c {} class { 'c': # }", "Notify { # }", "stage { 's': # }"]
    for form, holder, name, target in itertools.product(("", "@", "@@"), holders, RELATIONSHIPS, targets):
        yield f"{form}notify {{ 'v': }} {holder.replace('#', f'{name} => {target}')}"


def sources():
    addresses = [f"'puppet:///modules/app/{each}'" for each in SOURCES]
    addresses += [
        f"'puppet:///modules/{each}'" for each in ("app", "/app/real", "bare", "bare/a", "App/real", "no/a", "")
    ]
    addresses += [
        "['puppet:///modules/app/unreal', 'puppet:///modules/app/real']",
        "Sensitive('puppet:///modules/no/a')",
    ]
    more = [("ensure", "absent"), ("ensure", "directory"), ("recurse", "true"), ("replace", "false"), ("noop", "true")]
    more += [("links", "follow"), ("schedule", "never"), ("schedule", "daily"), ("checksum_value", f"'{'0' * 64}'")]
    yield f"schedule {{ 's': period => never }} {declared('file', [('source', addresses[-1]), ('schedule', 's')])}"
    for address, extra in itertools.product(addresses, [None, *more]):
        yield declared("file", filter(None, [("source", address), extra]))


def autorequires():
    """The resource is made to come before what it may require, with one between so that the edge is not overruled."""
    files = [f"file {{ '{each}': # }}" for each in PATHS] + ["file { 'x': path => 'ROOT/a', # }"]
    files += ["file { 'ROOT/z': alias => 'x', # }"]
    accounts = [f"{kind} {{ {body} # }}" for kind in ("user", "group") for body in ("'x':", "'1':", "'y': name => x,")]
    accounts += [f"group {{ 'g': gid => {gid}, # }}" for gid in ("1", "'1'", "'01'", "'010'", "10", "[1]", "1.0")]
    paths = [f"'{each}'" for each in PATHS] + ["'x'", "'ROOT/a -b'", "'\"ROOT/a\" b'", "'x\nROOT/a'", "' ROOT/a'"]
    people = ["'x'", "'1'", "1", "'01'", "'010'", "'x,z'", '"1\\n"', "'X'"]
    asked = [
        ("file", "path target ensure", paths, files),
        ("exec", "command cwd creates onlyif refresh", paths, files),
        ("package", "source adminfile", paths, files),
        ("file", "owner group", people, accounts),
        ("exec", "user group", people, accounts),
        ("user", "gid groups roles", people, accounts),
    ]
    for kind, attributes, choices, others in asked:
        shapes = ("@", "[@]", "[[@]]", "['/q', @]", "[@, '/q']", "Sensitive(@)")
        for name, value, shape, other in itertools.product(attributes.split(), choices, shapes, others):
            if shape == "@" or value in ("'x'", "'ROOT/a'", "1"):
                own = [
                    (name, shape.replace("@", value)),
                    ("before", "Notify['n']"),
                    *[("path", "'/b'")] * (kind == "exec"),
                ]
                yield f"{declared(kind, own)} notify {{ 'n': }} {other.replace('#', 'require => Notify[n]')}"
    for target, ensure in itertools.product(("'ROOT/a'", "'ROOT/b'", "notlink"), ("'ROOT/a'", "'ROOT/b'", "file")):
        own = [("target", target), ("ensure", ensure), ("before", "Notify['n']")]
        yield f"{declared('file', own)} notify {{ 'n': }} file {{ 'ROOT/a': require => Notify['n'] }}"


FAMILIES = (values, pairs, names, sources, autorequires)
