class profile::base (Array[String[1]] $packages) {
  package { $packages: ensure => installed }

  file { '/etc/motd':
    content => "${trusted['hostname']} runs ${facts['os']['name']}, and Puppet manages it.\n",
  }

  @@file { "/etc/inventory/${trusted['certname']}":
    content => "${facts['networking']['ip']}\n",
  }
}
