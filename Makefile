# `make build` and `make test` need only Go. The other checks need `make tools`.
export USERDATA_TOOLS ?= $(HOME)/.cache/userdata-tools
export CGO_ENABLED ?= 0

.PHONY: build test tools lint test-real bench

build:
	go build -trimpath -o bin/ ./cmd/userdata

test:
	go test $(TESTFLAGS) ./...

tools:
	scripts/install-tools

lint:
	go vet -tags real ./...
	$(USERDATA_TOOLS)/conda/bin/golangci-lint run ./...

# Real cloud-init and Terraform judge the output.
test-real:
	go test -tags real -count=1 -timeout 30m $(TESTFLAGS) ./...

bench: build
	scripts/bench bin/userdata
