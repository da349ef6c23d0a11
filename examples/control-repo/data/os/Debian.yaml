profile::base::packages: [apt-listchanges]
profile::nginx::user: www-data
