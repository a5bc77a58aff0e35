# Install Ubuntu Server, with the seed served over HTTP.
# Run `userdata build -o seed` first; docs/pipelines.md has the steps.
packer {
  required_plugins {
    qemu = {
      source  = "github.com/hashicorp/qemu"
      version = "~> 1"
    }
  }
}

variable "iso_url" {
  type        = string
  description = "Path or URL of an Ubuntu 24.04 live-server ISO"
}

variable "iso_checksum" {
  type        = string
  description = "Its checksum, as sha256:HEX"
}

variable "ssh_private_key_file" {
  type        = string
  description = "The private half of the manifest's ssh_key"
}

source "qemu" "autoinstall" {
  iso_url      = var.iso_url
  iso_checksum = var.iso_checksum
  disk_size    = "10G"
  memory       = 4096
  headless     = true

  # QEMU's user network reaches the host's loopback, so nobody else need see the seed.
  http_directory    = "${path.root}/seed"
  http_bind_address = "127.0.0.1"

  # Typed at GRUB's prompt, where an unquoted ; would end the command.
  boot_wait = "5s"
  boot_command = [
    "c<wait3>",
    "linux /casper/vmlinuz autoinstall 'ds=nocloud-net;s=http://{{ .HTTPIP }}:{{ .HTTPPort }}/'<enter><wait3>",
    "initrd /casper/initrd<enter><wait3>",
    "boot<enter>",
  ]

  # The installer's own SSH server refuses the key until the machine reboots.
  ssh_username           = "packer"
  ssh_private_key_file   = var.ssh_private_key_file
  ssh_timeout            = "60m"
  ssh_handshake_attempts = 1000

  # One sudo does it all, because the account is gone after the first step.
  # 99-installer.cfg holds the nested user-data, which would create it again.
  shutdown_command = "sudo sh -ec 'userdel -f packer; cloud-init clean --logs --machine-id; rm -rf /home/packer /etc/sudoers.d/90-cloud-init-users /etc/cloud/cloud.cfg.d/99-installer.cfg; shutdown -P now'"
}

build {
  sources = ["source.qemu.autoinstall"]

  # SSH answers before cloud-init has finished. Status 2 means warnings only.
  provisioner "shell" {
    inline           = ["sudo cloud-init status --wait --long"]
    valid_exit_codes = [0, 2]
  }
}
