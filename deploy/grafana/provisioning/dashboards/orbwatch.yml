# Generated from deploy/source by `python -m deploy.generate`. Do not edit.
apiVersion: 1
providers:
- name: orbwatch
  folder: orbwatch
  options:
    path: /etc/grafana/dashboards/orbwatch
