#!/usr/bin/env bash
# Install the programs that the tests need, on Debian.
set -euo pipefail

packages=(make git openssl postgresql mariadb-server chromium default-jre-headless maven)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi
