File { owner => 'root', group => 'root', mode => '0644' }

node /^web\d+\./ {
  include role::web
}

node default {
  include profile::base
}
