# dist.mk fills dist/tree and sets the variables.
name: multipath
version: ${VERSION}
version_schema: none
arch: ${ARCH}
maintainer: ${MAINTAINER}
license: GPL-3.0
section: utils
description: |
  Multi-path analysis for the CAPE malware sandbox
  Reruns a sample under changed perceptions of the machine, and tells what else
  it does and the fewest facts about the machine that make it do so.
depends: [passwd]
# Only --runner local and perturb need these.
suggests: [bubblewrap, wine]
contents:
  - {src: dist/tree/bin/multipath, dst: /usr/bin/multipath}
  - {src: dist/tree/lib/multipath, dst: /usr/lib/multipath, type: tree}
  - {src: dist/tree/lib/systemd/system/multipath.service, dst: /usr/lib/systemd/system/multipath.service}
  - {src: dist/tree/share, dst: /usr/share, type: tree}
  - {src: dist/tree/share/doc/multipath/LICENSE, dst: /usr/share/doc/multipath/copyright}
  - {src: dist/tree/etc/multipath/multipath.conf, dst: /etc/multipath/multipath.conf, type: config|noreplace}
scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
  postremove: packaging/postrm
