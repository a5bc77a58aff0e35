#cloud-config
hostname: web1
fqdn: web1.example.org
timezone: Europe/Berlin
locale: en_US.UTF-8
ssh_pwauth: false
package_update: true
package_upgrade: true
packages:
  - nginx
  - curl
  - chrony
  - fail2ban
  - qemu-guest-agent
users:
  - default
  - name: deploy
    gecos: Deployments
    groups: [adm, www-data]
    shell: /bin/bash
    sudo: ALL=(ALL) NOPASSWD:ALL
    lock_passwd: true
    ssh_authorized_keys:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFmUXSBttjQBIzHycG0DPIqvsnihnbfK6taG0v/mFgkT ops@example.org
ntp:
  enabled: true
  servers:
    - ntp1.example.org
    - ntp2.example.org
mounts:
  - [/dev/vdb, /srv/data, ext4, "defaults,nofail", "0", "2"]
write_files:
  - path: /etc/nginx/sites-available/site
    defer: true
    content: |
      server {
        listen 80;
        server_name web1.example.org;
        root /srv/data/site;
        location / {
          try_files $uri $uri/ =404;
        }
        location /api/ {
          proxy_pass http://127.0.0.1:8080;
          proxy_set_header Host $host;
        }
      }
  - path: /etc/systemd/system/api.service
    permissions: "0644"
    content: |
      [Unit]
      Description=The API of web1
      After=network-online.target

      [Service]
      User=deploy
      EnvironmentFile=/etc/api.env
      ExecStart=/usr/local/bin/api
      Restart=on-failure

      [Install]
      WantedBy=multi-user.target
  - path: /etc/api.env
    owner: deploy:deploy
    permissions: "0640"
    defer: true
    content: |
      NODE=web1
      LISTEN=127.0.0.1:8080
      WORKERS=4
  - path: /etc/sysctl.d/90-web.conf
    content: |
      net.core.somaxconn = 4096
      net.ipv4.tcp_tw_reuse = 1
  - path: /usr/local/bin/health
    permissions: "0755"
    content: |
      #!/bin/sh
      set -eu
      for port in 80 8080; do
        if ! curl -fsS "http://127.0.0.1:$port/" >/dev/null; then
          echo "web1: port $port is down" >&2
          exit 1
        fi
      done
  - path: /etc/cron.d/health
    content: |
      */5 * * * * root /usr/local/bin/health
bootcmd:
  - [mkdir, -p, /srv/data]
runcmd:
  - [sysctl, --system]
  - install -d -o deploy -g www-data /srv/data/site
  - echo web1 > /srv/data/site/index.html
  - ln -sf /etc/nginx/sites-available/site /etc/nginx/sites-enabled/default
  - [systemctl, daemon-reload]
  - [systemctl, enable, --now, api, qemu-guest-agent]
  - [systemctl, reload, nginx]
  - /usr/local/bin/health
final_message: web1 is ready after $UPTIME seconds
