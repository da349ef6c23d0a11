lookup_options:
  profile::base::packages:
    merge: unique

profile::base::packages: [curl, less]
profile::nginx::sites:
  www.example.com: {}
