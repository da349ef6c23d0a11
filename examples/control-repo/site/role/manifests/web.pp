class role::web {
  contain profile::base, profile::nginx

  Class['profile::base'] -> Class['profile::nginx']
}
