# `make dist` writes a .deb, a tarball and their checksums to dist/.

# A version is the tag, or says how far the commit is past one.
DIST_VERSION ?= $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null | sed 's/^v//; s/-\([0-9]*\)-g/+\1.g/; s/-/~/' | grep . \
	|| TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format='0.0.0+%cd.g%h')
DIST_ARCH := $(shell go env GOHOSTARCH)
DIST_NAME = multipath-$(DIST_VERSION)-linux-$(DIST_ARCH)
DIST_TREE := dist/tree
# With a version, `go run` keeps the packager's libraries out of go.mod.
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2

dist: export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct)
dist: export MAINTAINER ?= $(shell git config user.name >/dev/null && echo "$$(git config user.name) <$$(git config user.email)>" \
	|| git log -1 --format='%an <%ae>')

.PHONY: dist
dist:
	@.ci/setup local
	rm -rf dist
	CGO_ENABLED=0 go build -trimpath -o $(DIST_TREE)/bin/multipath \
		-ldflags '-s -w -X $(shell go list -m)/plugin.version=$(DIST_VERSION)' ./cmd/multipath
	go run ./analyzer-patch/build $(DIST_TREE)/lib/multipath
	install -D -t $(DIST_TREE)/etc/multipath conf/multipath.conf
	install -D -t $(DIST_TREE)/lib/systemd/system conf/multipath.service
	install -D -t $(DIST_TREE)/share/doc/multipath README.md LICENSE
	install -D -t $(DIST_TREE)/share/doc/multipath/conf conf/multipath.conf conf/openapi.yaml conf/multipath.service
	cp -R docs $(DIST_TREE)/share/doc/multipath/
	cd $(DIST_TREE)/share && mkdir -p bash-completion/completions zsh/vendor-completions fish/vendor_completions.d \
		&& ../bin/multipath completion bash >bash-completion/completions/multipath \
		&& ../bin/multipath completion zsh >zsh/vendor-completions/_multipath \
		&& ../bin/multipath completion fish >fish/vendor_completions.d/multipath.fish
	chmod -R a=rX,u+w $(DIST_TREE)
	find $(DIST_TREE) -type f ! -path '*/bin/*' -exec chmod 644 {} +
	tar -C dist --sort=name --owner=0 --group=0 --numeric-owner --mtime=@$$SOURCE_DATE_EPOCH \
		--transform 's/^tree/$(DIST_NAME)/' -czf dist/$(DIST_NAME).tar.gz tree
	VERSION=$(DIST_VERSION) ARCH=$(DIST_ARCH) $(NFPM) package --config packaging/nfpm.yaml --packager deb --target dist/
	rm -rf $(DIST_TREE)
	cd dist && sha256sum *.deb *.tar.gz >SHA256SUMS
