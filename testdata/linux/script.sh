#!/bin/dash
# Acts where a folder exists, on one architecture.
[ -d /opt/ledger ] || exit 0
case "$(uname -m)" in
riscv64)
	: >/var/tmp/script.marker
	echo script
	;;
esac
