version: 5
hierarchy:
  - name: The node
    path: "nodes/%{trusted.certname}.yaml"
  - name: Its operating system
    path: "os/%{facts.os.family}.yaml"
  - name: Everything else
    path: common.yaml
