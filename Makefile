ENVIRONMENTS = dev airflow2 official official-plugin pipelines actionlint
PYTHONS = 3.12 3.13
IN_PARALLEL = --numprocesses 3 --dist loadgroup
WITH_SERVICES = scripts/with_services.sh

# The package is installed in place, so without this every process would compile it afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-pythons test-slow test-oldest test-datahub lint docs bench clean

demo:
	@scripts/environment.sh dev
	@.venv/bin/python -m scripts.demo

test:
	scripts/environment.sh $(ENVIRONMENTS)
	$(WITH_SERVICES) .venv/bin/pytest $(IN_PARALLEL) -m "not slow"

test-quick:
	scripts/environment.sh dev
	.venv/bin/pytest $(IN_PARALLEL) -m "not slow and not service"

# The quick tests on the newer Pythons. Each must be installed, on the PATH or by pyenv or uv.
test-pythons:
	scripts/environment.sh $(PYTHONS:%=python%)
	for version in $(PYTHONS); do \
		.envs/python$$version/bin/pytest $(IN_PARALLEL) -m "not slow and not service" || exit; \
	done

test-slow:
	scripts/environment.sh $(ENVIRONMENTS) celery
	$(WITH_SERVICES) .venv/bin/pytest -m slow

# The lowest declared version of every dependency, Airflow 2.11.0 among them, and the oldest Airflow 3 that we claim.
test-oldest:
	scripts/environment.sh $(ENVIRONMENTS) lowest airflow-oldest
	METAHUB_TEST_AIRFLOW=airflow-oldest METAHUB_TEST_AIRFLOW2=lowest \
		$(WITH_SERVICES) .envs/lowest/bin/pytest $(IN_PARALLEL) -m "not slow"

# The tests that can run against a real DataHub. CONTRIBUTING.md names its variables.
test-datahub:
	scripts/environment.sh $(ENVIRONMENTS)
	$(WITH_SERVICES) .venv/bin/pytest --datahub

lint:
	scripts/environment.sh dev official-wheel
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/python scripts/generate_model.py --check .envs/wheels/acryl_datahub-*.whl

# The manual as a site, in build/site. A broken link or anchor fails the build.
docs:
	scripts/environment.sh dev
	.venv/bin/mkdocs build

bench:
	scripts/environment.sh dev official official-plugin pipelines
	$(WITH_SERVICES) .venv/bin/python -m benchmarks $(ONLY)

clean:
	-.venv/bin/python scripts/services.py stop
	rm -rf .venv .envs .services .demo build
