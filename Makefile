.PHONY: build
build:
	CGO_ENABLED=0 go build -trimpath -o bin/multipath ./cmd/multipath

-include packaging/dist.mk
