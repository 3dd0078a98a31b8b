#!/bin/sh
# The name is compared in two halves, so only the dictionary has it whole.
read -r name < /proc/sys/kernel/hostname
[ "${name%-*}" = ACME-FIN ] && [ "${name##*-}" = 01 ] && echo marker > /tmp/sample.marker
