- id: userdata-validate
  name: userdata validate
  description: Check cloud-init user-data and network-config files.
  language: golang
  # --detect passes over YAML that is something else, and over manifests.
  entry: userdata validate --detect
  files: (?i)(user|vendor)[-_]?data|cloud[-_]?(config|init)|network-config|\.(ya?ml|mime)$
  # One process checks the files in parallel.
  require_serial: true
