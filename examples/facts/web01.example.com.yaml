os:
  family: Debian
  name: Debian
  release: {major: "12"}
networking:
  fqdn: web01.example.com
  ip: 192.0.2.11
