class profile::nginx (Hash[String, Hash] $sites, String $user = 'nginx') {
  package { 'nginx': ensure => installed }
  ~> service { 'nginx': ensure => running, enable => true }

  $sites.each |$domain, $options| {
    profile::nginx::site { $domain: * => $options }
  }
}
