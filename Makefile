# LIBTORCH=DIR names a libtorch. Otherwise scripts/libtorch.sh finds or fetches one.
PYTHON ?= python3
export LIBTORCH PYTHON
export CGO_ENABLED = 1
# NVIDIA's Go binding calls what its own header deprecates.
export CGO_CFLAGS ?= -O2 -g -Wno-deprecated-declarations

LINK_FLAGS := libtorch/link_flags.go
CORPUS := .cache/bible
GOLANGCI_LINT := .cache/bin/golangci-lint
LINTERS := .cache/linters/bin

.PHONY: build libtorch install dist test demo reproduce-mast reproduce-table1 reproduce-further reproduce-st2 lint bench gpu-check gpu-bench clean

build: libtorch
	go build -o bin/restyle ./cmd/restyle

libtorch:
	@scripts/libtorch.sh $(LINK_FLAGS)
	@scripts/graphs.sh $(LINK_FLAGS) .cache/lib

PREFIX ?= /usr/local
install: libtorch
	scripts/bundle.sh "$(DESTDIR)$(PREFIX)"

dist: NAME = restyle-$(shell sed -n 's/^const Version = "\(.*\)"/\1/p' pkg/restyle/*.go)-linux-$(shell uname -m)
dist: libtorch
	rm -rf dist/$(NAME)
	scripts/bundle.sh dist/$(NAME)
	tar -C dist --owner=0 --group=0 -cf - $(NAME) | gzip -1 > dist/$(NAME).tar.gz
	rm -rf dist/$(NAME)
	@echo "dist/$(NAME).tar.gz runs wherever it is unpacked, as $(NAME)/bin/restyle."

test: libtorch
	go test -vet=off -timeout 20m ./...

demo: build $(CORPUS)
	@scripts/demo.sh $(CORPUS) runs/demo

$(CORPUS):
	$(PYTHON) scripts/demo_corpus.py $@

$(CORPUS)-%:
	$(PYTHON) scripts/demo_corpus.py $@ $*

# SIZE is small or full. EXPERIMENTS is table1, further, or both.
SIZE ?= small
EXPERIMENTS ?= table1
reproduce-mast: build $(EXPERIMENTS:%=reproduce-%)

reproduce-table1: build $(CORPUS)
	$(PYTHON) bench/mast_table1.py $(CORPUS) runs/mast-$(SIZE) $(SIZE)

reproduce-further: build $(CORPUS)-fifteen $(CORPUS)-many-pairs
	$(PYTHON) bench/mast_further.py $(CORPUS)-fifteen $(CORPUS)-many-pairs runs/mast-further-$(SIZE) $(SIZE)

# CORPORA lists the folders to meta-train on, and REPORT the names of those to score; all if it is empty.
reproduce-st2: build
	$(PYTHON) bench/st2_tables.py runs/st2-$(SIZE) $(SIZE) $(CORPORA) --report $(REPORT)

lint: libtorch $(GOLANGCI_LINT) $(LINTERS)/mypy
	go vet ./...
	$(GOLANGCI_LINT) run
	$(LINTERS)/ruff check .
	$(LINTERS)/ruff format --check .
	$(LINTERS)/mypy

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

$(LINTERS)/mypy:
	$(PYTHON) -m venv $(LINTERS)/..
	$(LINTERS)/pip install -q ruff==0.17.8 mypy==2.5.0

# PARTS lists those of bench/speed.py to run; all if it is empty.
bench: libtorch $(CORPUS) .cache/peers/installed .cache/peers-opennmt/installed
	go build -o bin/ ./cmd/... ./bench/api
	OPENNMT=.cache/peers-opennmt .cache/peers/bin/python bench/speed.py $(CORPUS) runs/bench $(PARTS)

.cache/peers/installed: bench/requirements.txt
.cache/peers-opennmt/installed: bench/requirements-opennmt.txt
# OpenNMT-py, the only peer with copy attention, needs a PyTorch that has no build for newer Pythons.
OPENNMT_PYTHON ?= python3.11
.cache/peers-opennmt/installed: override PYTHON = $(OPENNMT_PYTHON)
.cache/peers/installed .cache/peers-opennmt/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -r $<
	touch $@

# The bundles are built against PyTorch 2.11's wheel, whatever libtorch the checkout uses.
gpu-check gpu-bench: BUNDLE = dist/$@
gpu-check gpu-bench: GO_BUNDLE := -overlay .cache/overlay.json -ldflags '-s -w'
define begin_bundle
	scripts/libtorch.sh --wheel 2.11.0 cpu .cache/wheel_flags.go
	echo '{"Replace": {"$(LINK_FLAGS)": ".cache/wheel_flags.go"}}' > .cache/overlay.json
	rm -rf $(BUNDLE) && mkdir -p $(BUNDLE)/corpus
	go build $(GO_BUNDLE) -o $(BUNDLE) ./cmd/...
	scripts/graphs.sh .cache/wheel_flags.go $(BUNDLE) && test -f $(BUNDLE)/librestyle_graphs.so
	cp $(addprefix bench/,common.py limit.py race.py steps.py twins.py twin_steps.py mast_table1.py) $(BUNDLE)
	cp scripts/$@.sh $(BUNDLE)/run.sh
endef
define end_bundle
	tar -czf $(BUNDLE).tar.gz -C dist $@
	@echo "Unpack $(BUNDLE).tar.gz on the CUDA box, and run $@/run.sh."
endef

gpu-check: libtorch $(CORPUS)
	$(begin_bundle)
	go test $(GO_BUNDLE) -vet=off -c -o $(BUNDLE) ./libtorch ./pkg/nn ./pkg/search ./pkg/train ./pkg/meta ./pkg/agent ./pkg/mast/... ./pkg/model/t5 ./pkg/judge
	cp -r pkg/pretrained/testdata $(BUNDLE)/pretrained
	cp -r pkg/nn/testdata $(BUNDLE)
	cp -r $(CORPUS)/asv-to-web $(CORPUS)/asv-to-ylt $(BUNDLE)/corpus
	for style in asv web ylt; do head -n 2000 $(CORPUS)/$$style.txt > $(BUNDLE)/corpus/$$style.txt; done
	$(end_bundle)

gpu-bench: libtorch $(CORPUS)
	$(begin_bundle)
	cp -r $(CORPUS)/. $(BUNDLE)/corpus
	$(end_bundle)

# Keeps runs/, and forgets the choice of libtorch.
clean:
	rm -rf bin dist .cache $(LINK_FLAGS)
