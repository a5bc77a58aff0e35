# Customise a cloud image, with the seed on a CD.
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
  description = "Path or URL of a Debian or Ubuntu cloud image"
}

variable "iso_checksum" {
  type        = string
  description = "Its checksum, as sha256:HEX"
}

variable "ssh_private_key_file" {
  type        = string
  description = "The private half of the manifest's ssh_key"
}

source "qemu" "cloud-image" {
  iso_url      = var.iso_url
  iso_checksum = var.iso_checksum
  disk_image   = true
  disk_size    = "10G"
  memory       = 1024
  headless     = true

  # Add seed/network-config if the manifest has a network_config.
  cd_files = ["${path.root}/seed/user-data", "${path.root}/seed/meta-data"]
  cd_label = "cidata"

  ssh_username         = "packer"
  ssh_private_key_file = var.ssh_private_key_file
  ssh_timeout          = "10m"

  # One sudo does it all, because the account is gone after the first step.
  shutdown_command = "sudo sh -ec 'userdel -f packer; cloud-init clean --logs --machine-id; rm -rf /home/packer /etc/sudoers.d/90-cloud-init-users; shutdown -P now'"
}

build {
  sources = ["source.qemu.cloud-image"]

  # SSH answers before cloud-init has finished. Status 2 means warnings only.
  provisioner "shell" {
    inline           = ["sudo cloud-init status --wait --long"]
    valid_exit_codes = [0, 2]
  }
}
