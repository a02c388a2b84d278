PREFIX ?= $(HOME)/.local
export R2A_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/r2a
export PATH := $(R2A_CACHE)/tools/bin:$(PATH)
# Debian keeps the programs of PostgreSQL's server off the PATH.
WITH_POSTGRES := PATH="$$(pg_config --bindir):$$PATH"
# In CI the build directory outlives the checkout, so that a fresh clone need not compile Burn again.
export CARGO_TARGET_DIR ?= $(if $(CI),$(R2A_CACHE)/target,$(CURDIR)/target)
export R2A := $(abspath $(CARGO_TARGET_DIR))/release/r2a
# Older makes look a command up on their own PATH unless it goes through another program.
CARGO := env cargo
# Under `cargo install` it is in the environment, where Trunk would take it for a path.
unexport CARGO
WEB_CLIPPY := $(CARGO) clippy --locked --profile web --target wasm32-unknown-unknown --manifest-path frontend/Cargo.toml
WEB_SOURCES := Cargo.toml Cargo.lock Trunk.toml $(shell find frontend shared static -type f ! -name '*.r2a' ! -name cpu.html)
STORE_TESTS := store_tests:: team:: access:: attention_experiment:: backup:: choosing:: codebook:: consent:: context:: figures:: identity:: inputs:: jobs:: labels:: operating:: privacy:: proposals:: review:: rulings:: sheet:: stored:: study:: texts:: uploads:: workers::
export PEERS := $(R2A_CACHE)/peers
PYTHON_TOOLS := $(R2A_CACHE)/python/bin
WHEEL_TOOLS := $(R2A_CACHE)/wheel-tests/bin
WHEELS := $(abspath $(CARGO_TARGET_DIR))/wheels

.PHONY: build run dev test test-python test-engines test-data lint install dist wheel bundle bench bench-attention bench-auto bench-browser bench-figures bench-labelling bench-order bench-serving bench-trust fuzzer build-tools

build: dist/index.html
	$(CARGO) build --release --locked

run: build
	"$(R2A)" serve $(ARGS)

# Quick to compile and slow to train: without the GPU or WebGPU, and hardly optimised.
dev: dist-cpu/index.html
	$(CARGO) run --locked --no-default-features -- serve $(ARGS)

test: build test-python
	@.tools/setup test
	$(WITH_POSTGRES) $(CARGO) test --release --locked
	$(WITH_POSTGRES) R2A_TEST_POSTGRES=1 $(CARGO) test --release --locked --tests -- $(STORE_TESTS)
	cd tests && npx playwright test --project browser

test-python: wheel
	@.tools/setup python
	"$(WHEEL_TOOLS)/pip" install --quiet --force-reinstall --no-deps "$(WHEELS)"/r2a-*.whl
	"$(WHEEL_TOOLS)/python" -B -m pytest --quiet -p no:cacheprovider tests/python

# Firefox and WebKit. WebKit has no headless mode, so they get a display of their own.
test-engines: build
	@.tools/setup engines
	cd tests && PATH="$(R2A_CACHE)/geckodriver/bin:$$PATH" xvfb-run --auto-servernum --server-args="-screen 0 1280x1024x24" npx playwright test --project engines

# These crates need neither Burn nor the web app.
test-data:
	$(CARGO) test --locked -p r2a-files -p r2a-formats -p r2a-statistics -p r2a-store -p r2a-transformer

lint: dist/index.html
	@.tools/setup lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --release --workspace --exclude r2a-frontend --all-targets --features r2a/fuzzer -- -D warnings
	for module in page cpu webgpu; do $(WEB_CLIPPY) --all-targets --features $$module -- -D warnings || exit; done
	tests/node_modules/.bin/biome ci --error-on-warnings
	cd tests && npx tsc
	"$(PYTHON_TOOLS)/ruff" check --no-cache tests/bench tests/python server/python
	"$(PYTHON_TOOLS)/ruff" format --no-cache --check tests/bench tests/python server/python
	"$(PYTHON_TOOLS)/mypy" --strict --ignore-missing-imports --allow-subclassing-any --cache-dir /dev/null tests/bench server/python/r2a
	shellcheck .ci/run .tools/*

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -s -m 755 "$(R2A)" "$(DESTDIR)$(PREFIX)/bin/r2a"

dist: NAME = r2a-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell rustc --print host-tuple)
dist: FOLDER = $(CARGO_TARGET_DIR)/$(NAME)
dist: build
	rm -rf "$(FOLDER)"
	mkdir -p "$(FOLDER)/completions"
	install -s -m 755 "$(R2A)" "$(FOLDER)/r2a"
	cp -R README.md CHANGELOG.md LICENSE docs "$(FOLDER)"
	for shell in bash zsh fish; do "$(R2A)" completions $$shell > "$(FOLDER)/completions/r2a.$$shell" || exit; done
	tar -czf "$(FOLDER).tar.gz" -C "$(CARGO_TARGET_DIR)" "$(NAME)"
	@echo "$(FOLDER).tar.gz"

wheel: dist/index.html
	@.tools/setup wheel
	rm -f "$(WHEELS)"/r2a-*.whl
	"$(PYTHON_TOOLS)/maturin" build --manifest-path server/python/Cargo.toml --out "$(WHEELS)"
	@ls "$(WHEELS)"/r2a-*.whl

# What the built-in bundle's generator learns from. DATA is the folder of tasks.
RESTAURANTS := $(foreach aspect,food service ambiance noise,restaurant-$(aspect))
TUNING_SOURCES = $(foreach file,$(RESTAURANTS:=/train) toxicity-kind/train drug-effect/train offensive-vi/pool banking77/pool,"$(DATA)/$(file).jsonl")

# Rebuilds the built-in bundle. ARGS goes to `r2a data restaurants`, for a mirror's --url.
bundle: build
	"$(R2A)" data restaurants --out "$(R2A_CACHE)/data" $(ARGS)
	cd "$(R2A_CACHE)/data" && "$(R2A)" train --device cpu --out restaurants.r2a --source $(RESTAURANTS) \
		--vectors sentence-transformers/all-MiniLM-L6-v2 \
		--credit "The model all-MiniLM-L6-v2 is by the Sentence Transformers project, Apache-2.0."
	"$(R2A)" tune $(TUNING_SOURCES) --device cpu --model "$(R2A_CACHE)/data/restaurants.r2a" --out static/default.r2a \
		--credit "Toxic spans: Pavlopoulos et al. (2021, 2022), highlighted by crowdworkers, github.com/ipavlopoulos/toxic_spans, CC0." \
		--credit "Drug effects: PHEE (Sun et al. 2022), github.com/ZhaoyueSun/PHEE, MIT." \
		--credit "Vietnamese comments: ViHOS (Hoang et al. 2023), github.com/phusroyal/ViHOS, MIT." \
		--credit "Banking queries: banking77 (Casanueva et al. 2020), github.com/PolyAI-LDN/task-specific-datasets, CC BY 4.0."

bench-attention: build
	python3 -B tests/bench/peers/live_attention.py "$(DATA)" --sources $(TUNING_SOURCES) $(ARGS)

# Beside the peers, which it installs. ARGS names the data: see `tests/bench/peers/harness.py`.
bench: build
	@.tools/setup bench
	"$(PEERS)/bin/python" -B tests/bench/peers/against_torch.py $(ARGS)
	"$(PEERS)/bin/python" -B tests/bench/peers/against_onnx.py $(ARGS)
	cd tests && npx playwright test generator playground --project bench
	"$(PEERS)/bin/python" -B tests/bench/peers/growth.py $(ARGS)

# DATA is the folder of tasks that the two experiments name. ARGS goes to `r2a compare`.
bench-auto: OUT = $(R2A_CACHE)/few-labels
bench-auto: build
	@.tools/setup bench
	"$(PEERS)/bin/python" -B tests/bench/peers/against_transformers.py
	"$(R2A)" compare docs/experiments/few-labels.toml docs/experiments/many-classes.toml --data "$(DATA)" --out "$(OUT)" $(ARGS)
	"$(PEERS)/bin/python" -B tests/bench/peers/against_setfit.py "$(OUT)/results.json" --data "$(DATA)" --lean

# DATA is the folder of tasks.
bench-order: build
	@.tools/setup figures
	"$(R2A_CACHE)/ppi/bin/python" -B tests/bench/peers/choosing.py "$(DATA)"
	"$(R2A_CACHE)/ppi/bin/python" -B tests/bench/peers/in_the_loop.py "$(DATA)"

bench-serving: build
	python3 -B tests/bench/peers/serving.py "$(CLASSIFIER)" "$(TEXTS)"

# ARGS names the tasks: see `tests/bench/peers/against_ppi.py`.
bench-figures: build
	@.tools/setup figures
	$(CARGO) build --release --locked --example studies
	STUDIES="$(CARGO_TARGET_DIR)/release/examples/studies" "$(R2A_CACHE)/ppi/bin/python" -B tests/bench/peers/against_ppi.py $(ARGS)

# ARGS chooses among load, kills, limits, schema, fuzz and disk. Each simulated worker holds a socket to each server.
bench-trust: build $(if $(filter fuzz,$(or $(ARGS),fuzz)),fuzzer)
	@.tools/setup trust
	ulimit -n 8192 && $(WITH_POSTGRES):"$(R2A_CACHE)/schemathesis/bin" $(CARGO) bench --locked --bench trust -- $(ARGS)

fuzzer: dist/index.html
	RUSTC_WORKSPACE_WRAPPER="$(CURDIR)/.tools/instrument" $(CARGO) build --release --locked --example fuzzer --features r2a/fuzzer

bench-browser: build
	@.tools/setup test
	cd tests && npx playwright test study sheet console --project bench

# TRAIN is a file of annotated rows, and TEXTS one of reviews. `auto`'s models must have been downloaded.
bench-labelling: build
	@.tools/setup test
	cd tests && TRAIN="$(abspath $(TRAIN))" TEXTS="$(abspath $(TEXTS))" npx playwright test labelling --project bench

# Trunk runs cargo offline, and refuses the usual NO_COLOR=1.
dist/index.html: $(WEB_SOURCES) | build-tools
	$(CARGO) fetch --locked
	env -u NO_COLOR trunk build --release

dist-cpu/index.html: $(WEB_SOURCES) | build-tools
	$(CARGO) fetch --locked
	sed /webgpu_worker/d frontend/index.html > frontend/cpu.html
	env -u NO_COLOR trunk build --release --dist dist-cpu frontend/cpu.html

build-tools:
	@.tools/setup build
