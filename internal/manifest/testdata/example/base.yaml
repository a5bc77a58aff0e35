#cloud-config
timezone: UTC
