GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# No C compiler is needed, not even for the embedded ClickHouse.
export CGO_ENABLED ?= 0

.PHONY: build demo test lint clean

build: ## Write bin/tracewarden
	$(GO) build -ldflags "-X main.version=$(VERSION)" -o bin/tracewarden ./cmd/tracewarden

demo: build ## Run the collector with a scripted agent; DEMO_FLAGS="--duration 30s" stops it
	bin/tracewarden demo $(DEMO_FLAGS)

test: ## Run every test, against the real embedded ClickHouse
	$(GO) test -timeout 20m ./...

lint: $(GOLANGCI_LINT) ## Run gofmt, go vet and golangci-lint on all code
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change:"; echo "$$unformatted"; exit 1; }
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

clean:
	rm -rf bin .tools
