"""Large, deep and circular environments, by name. The first seven are those whose growth is measured."""

from collections.abc import Callable, Iterable

Files = dict[str, str]
Shape = Callable[[int], Files]
SHAPES: dict[str, Shape] = {}
HIERA = "version: 5\nhierarchy:\n  - name: common\n    path: common.yaml\n"


def shape(function: Shape) -> Shape:
    SHAPES[function.__name__.replace("_", "-")] = function
    return function


def site(*lines: str) -> Files:
    return {"manifests/site.pp": "\n".join(lines) + "\n"}


def data(lines: Iterable[str]) -> Files:
    return {"hiera.yaml": HIERA, "data/common.yaml": "\n".join(lines) + "\n"}


def deep_array(size: int) -> str:
    return f"$deep = Integer[1, {size}].reduce(1) |$inner, $n| {{ [$inner] }}"


@shape
def resources(size: int) -> Files:
    """SIZE file resources, one a line."""
    return site(*(f"file {{ '/srv/f{n}': ensure => file, mode => '0644', content => 'c{n}' }}" for n in range(size)))


@shape
def defines(size: int) -> Files:
    """SIZE instances of a define that holds one file."""
    return site(
        "define item(Integer $port, String $owner = 'root') {",
        '  file { "/srv/${title}": owner => $owner, content => "port ${port}" }',
        "}",
        *(f"item {{ 'i{n}': port => {n} }}" for n in range(size)),
    )


@shape
def collectors(size: int) -> Files:
    """SIZE virtual resources and a collector for every five, half by tag and half by attribute."""
    groups = max(1, size // 5)
    return site(
        *(f"@file {{ '/srv/f{n}': owner => 'g{n % groups}', tag => 'g{n % groups}' }}" for n in range(size)),
        *(f"File <| {'tag' if n % 2 else 'owner'} == 'g{n}' |> {{ mode => '0600' }}" for n in range(groups)),
    )


@shape
def reduce_hash(size: int) -> Files:
    """A hash of SIZE keys, built one + at a time."""
    return site(f'notice(Integer[1, {size}].reduce({{}}) |$all, $n| {{ $all + {{ "k${{n}}" => $n }} }}.length)')


@shape
def append_array(size: int) -> Files:
    """An array of SIZE elements, built one << at a time."""
    return site(f'notice(Integer[1, {size}].reduce([]) |$all, $n| {{ $all << "e${{n}}" }}.length)')


@shape
def hiera_keys(size: int) -> Files:
    """A data file of SIZE keys, each looked up once."""
    code = f'notice(Integer[1, {size}].map |$n| {{ lookup("key${{n}}") }}.length)'
    return site(code) | data(f"key{n}: value {n}" for n in range(1, size + 1))


@shape
def big_manifest(size: int) -> Files:
    """SIZE kilobytes of classes. Only the first is included, so this measures parsing."""
    lines: list[str] = []
    written = 0
    while written < size * 1000:
        lines.append(
            f"# Service number {len(lines)}.\n"
            f"class c{len(lines)}(String $owner = 'root', Array[Integer] $ports = [80, 443]) {{\n"
            "  $mode = $owner ? { 'root' => '0600', default => '0644' }\n"
            "  if $ports.length > 1 and $owner =~ /^r/ {\n"
            "    file { \"/etc/${title}.conf\": owner => $owner, mode => $mode, content => $ports.join(',') }\n"
            "  }\n"
            "}"
        )
        written += len(lines[-1]) + 1
    return site(*lines, "include c0")


@shape
def function_recursion(size: int) -> Files:
    """A function that calls itself SIZE deep; 0 never stops."""
    return site("function down($n) { if $n == 1 { 1 } else { 1 + down($n - 1) } }", f"notice(down({size}))")


@shape
def epp_recursion(size: int) -> Files:
    """A template that renders itself SIZE deep; 0 never stops."""
    template = "<%- |$n| -%>.<% if $n != 1 { %><%= epp('m/t.epp', { n => $n - 1 }) %><% } -%>\n"
    return site(f"notice(epp('m/t.epp', {{ n => {size} }}).length)") | {"modules/m/templates/t.epp": template}


@shape
def define_recursion(size: int) -> Files:
    """A define that declares itself SIZE deep; 0 never stops."""
    return site('define down($n) { if $n != 1 { down { "d${n}": n => $n - 1 } } }', f"down {{ 'top': n => {size} }}")


@shape
def define_fork(size: int) -> Files:
    """A define that declares itself twice, SIZE deep; 0 never stops and takes all the memory it is given."""
    return site(
        'define fork($n) { if $n != 1 { fork { ["${title}a", "${title}b"]: n => $n - 1 } } }',
        f"fork {{ 'top': n => {size} }}",
    )


@shape
def nested_arrays(size: int) -> Files:
    """An array literal SIZE deep."""
    return site(f"$deep = {'[' * size}1{']' * size}", "notice($deep.length)")


@shape
def nested_hashes(size: int) -> Files:
    """A hash literal SIZE deep."""
    return site(f"$deep = {'{ k => ' * size}1{' }' * size}", "notice($deep.length)")


@shape
def nested_parentheses(size: int) -> Files:
    """A number inside SIZE pairs of parentheses."""
    return site(f"notice({'(' * size}1{')' * size})")


@shape
def nested_ifs(size: int) -> Files:
    """SIZE if statements, one inside the other."""
    return site(*["if true {"] * size, "notice(1)", *["}"] * size)


@shape
def nested_lambdas(size: int) -> Files:
    """SIZE each blocks, one inside the other."""
    return site(*["[1].each |$x| {"] * size, "notice($x)", *["}"] * size)


@shape
def nested_strings(size: int) -> Files:
    """SIZE interpolations, one inside the other."""
    return site("notice(" + '"a${' * size + "'x'" + '}"' * size + ".length)")


@shape
def nested_value(size: int) -> Files:
    """An array SIZE deep, built in a loop and turned into a string."""
    return site(deep_array(size), 'notice("${deep}".length)')


@shape
def nested_parameter(size: int) -> Files:
    """An array SIZE deep, built in a loop and put in the catalog."""
    return site(deep_array(size), "notify { 'deep': message => $deep }")


@shape
def nested_yaml(size: int) -> Files:
    """A Hiera value SIZE deep."""
    return site("notice(lookup('deep').length)") | data([f"deep: {'[' * size}1{']' * size}"])


@shape
def plus_chain(size: int) -> Files:
    """A sum of SIZE terms."""
    return site(f"notice({' + '.join(['1'] * size)})")


@shape
def elsif_chain(size: int) -> Files:
    """An if with SIZE branches, of which the last is taken."""
    return site(f"$x = {size}", " els".join(f"if $x == {n} {{ notice({n}) }}\n" for n in range(1, size + 1)))


@shape
def method_chain(size: int) -> Files:
    """SIZE method calls in a row."""
    return site(f"notice('x'{'.upcase' * size})")


@shape
def arrow_chain(size: int) -> Files:
    """SIZE declarations joined by arrows."""
    return site("\n-> ".join(f"notify {{ 'n{n}': }}" for n in range(size)))


@shape
def include_chain(size: int) -> Files:
    """SIZE classes, each including the next."""
    return site(*(f"class c{n} {{ include c{n + 1} }}" for n in range(1, size)), f"class c{size} {{ }}", "include c1")


@shape
def inherit_chain(size: int) -> Files:
    """SIZE classes, each inheriting the one before."""
    heirs = (f"class c{n + 1} inherits c{n} {{ }}" for n in range(1, size))
    return site("class c1 { $x = 1 }", *heirs, f"include c{size}", f"notice($c{size}::x)")


@shape
def hiera_chain(size: int) -> Files:
    """SIZE Hiera keys, each interpolating the next."""
    links = [f"k{n}: \"%{{lookup('k{n + 1}')}}\"" for n in range(1, size)]
    return site("notice(lookup('k1'))") | data([*links, f"k{size}: end"])


@shape
def yaml_aliases(size: int) -> Files:
    """SIZE levels of YAML aliases that each double the value, which is looked up and flattened."""
    levels = [f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, size + 1)]
    return site(f"notice(lookup('a{size}').flatten.length)") | data(["a0: &a0 [x]", *levels])


@shape
def yaml_aliases_unused(size: int) -> Files:
    """The data of yaml-aliases, with only its first, small key looked up."""
    return yaml_aliases(size) | site("notice(lookup('a0'))")


@shape
def yaml_cycle(size: int) -> Files:
    """A YAML array that holds itself SIZE levels down."""
    return site("notice(lookup('ring').length)") | data([f"ring: &ring {'[' * size}*ring{']' * size}"])


@shape
def hiera_cycle(size: int) -> Files:
    """A ring of SIZE Hiera keys, each interpolating the next."""
    return site("notice(lookup('k0'))") | data(f"k{n}: \"%{{lookup('k{(n + 1) % size}')}}\"" for n in range(size))


@shape
def inherit_cycle(size: int) -> Files:
    """A ring of SIZE classes, each inheriting the next."""
    return site(*(f"class c{n} inherits c{(n + 1) % size} {{ notice({n}) }}" for n in range(size)), "include c0")


@shape
def include_cycle(size: int) -> Files:
    """A ring of SIZE classes, each including the next."""
    return site(*(f"class c{n} {{ include c{(n + 1) % size} }}" for n in range(size)), "include c0")


@shape
def contain_cycle(size: int) -> Files:
    """A ring of SIZE classes, each containing the next."""
    return site(*(f"class c{n} {{ contain c{(n + 1) % size} }}" for n in range(size)), "include c0")


@shape
def dependency_cycle(size: int) -> Files:
    """A ring of SIZE resources, each requiring the next."""
    return site(*(f"notify {{ 'n{n}': require => Notify['n{(n + 1) % size}'] }}" for n in range(size)))
