profile::nginx::sites:
  www.example.com: {}
  status.example.com:
    port: 8080
