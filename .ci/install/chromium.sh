# Debian's Chromium, for the browsing role and the run pages.
command -v chromium >/dev/null || apt_install chromium
