# Each target does its own set-up, in .venv. To choose the interpreter: make lab PYTHON=python3.13
PYTHON ?= python3
# One more than two cores need, since a test often waits for another process.
WORKERS ?= 3
VENV = .venv/bin/python
POCL = .venv/pocl-7.1
# loadfile keeps a notebook's cells, and a module's built kernels, in one process.
PYTEST = $(VENV) -m pytest -n $(WORKERS) --dist loadfile
NBVAL = --nbval-current-env --nbval-sanitize-with notebooks/sanitize.cfg
QUICK_LESSONS = $(wildcard notebooks/0[124]_*.ipynb notebooks/14_*.ipynb)
OTHER_LESSONS = $(filter-out $(QUICK_LESSONS),$(wildcard notebooks/*.ipynb))

# Every worker imports clkit afresh, which without cached bytecode takes twice as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: lab test test-all test-lessons test-slow test-pocl7 lint frontend lint-frontend
.NOTPARALLEL:

# To pass options to JupyterLab: make lab OPTIONS="--no-browser --port 9000"
lab: .venv/with-lab
	$(VENV) -m clkit lab $(OPTIONS)

test: .venv/with-test
	$(PYTEST) tests --nbval $(NBVAL) $(QUICK_LESSONS)

test-all: test test-lessons test-slow test-pocl7

test-lessons: .venv/with-test
	$(PYTEST) --nbval $(NBVAL) $(OTHER_LESSONS)

test-slow: .venv/with-test
	$(PYTEST) tests -m "slow or browser or thorough"

# The notebooks' stored outputs are PoCL 3.0's, so here only their assertions judge them.
test-pocl7: .venv/with-test $(POCL)
	OCL_ICD_VENDORS="$$PWD/$(POCL)/etc/OpenCL/vendors" CLKIT_DEVICE="PoCL 7.1" \
		$(PYTEST) tests/ops tests/vendor tests/interpreter/test_later_builtins.py \
		--nbval-lax $(NBVAL) notebooks \
		-m "not slow and not browser and not oclgrind"

lint: .venv/with-test
	$(VENV) -m ruff check
	$(VENV) -m ruff format --check
	$(VENV) -m mypy
	.venv/bin/lint-imports

# The front end's bundles are committed, so only these two targets need Node.
frontend: frontend/node_modules
	cd frontend && npm run --silent build

lint-frontend: frontend
	cd frontend && npm run --silent lint
	@git diff --quiet -- clkit || { echo "Commit what 'make frontend' built."; exit 1; }

frontend/node_modules: frontend/package.json
	cd frontend && npm install --no-audit --no-fund
	touch $@

.venv/with-lab: EXTRAS = peers,models
.venv/with-test: EXTRAS = test
# Even an editable install takes a copy of the JupyterLab extension.
.venv/with-lab: clkit/jupyter/labextension/static/bundle.js
.venv/with-lab .venv/with-test: pyproject.toml constraints.txt | .venv/bin/pip
	$(VENV) -m pip install -c constraints.txt -e ".[$(EXTRAS)]" || \
		{ echo 'See "pip fails" in docs/troubleshooting.md.'; exit 1; }
	$(VENV) -m clkit setup
	touch $@

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "clkit needs Python 3.11 or newer. Name one: make $(MAKECMDGOALS) PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv .venv

$(POCL): | .venv/bin/pip
	@conda=$$(command -v micromamba || command -v mamba || command -v conda) || \
		{ echo "PoCL 7.1 comes from conda-forge: put micromamba, mamba or conda on PATH."; exit 1; }; \
	"$$conda" create --yes --quiet --prefix "$$PWD/$@" --override-channels -c conda-forge \
		pocl-cpu=7.1 ld_impl_linux-64
