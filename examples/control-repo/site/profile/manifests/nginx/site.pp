define profile::nginx::site (Profile::Port $port = 80) {
  file { "/srv/${title}":
    ensure  => directory,
    owner   => $profile::nginx::user,
    require => Package['nginx'],
  }

  file { "/etc/nginx/conf.d/${title}.conf":
    content => epp('profile/site.conf.epp', { 'domain' => $title, 'port' => $port }),
    require => Package['nginx'],
    notify  => Service['nginx'],
  }
}
