PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PORT ?= 8000

.PHONY: setup run demo test test-servers lint check-deploy drill bench bundle check-offline messages

setup: .venv/.installed

.venv/.installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

run: setup
	exec $(BIN)/python manage.py serve --port $(PORT)

# In a data folder of its own, so that its made-up decisions never mix with real ones.
demo: export XINGLIN_DATA = $(HOME)/.xinglin-demo
demo: export DATABASE_URL =
demo: export CELERY_BROKER_URL =
demo: setup
	$(BIN)/python manage.py demo $(ARGS)
	exec $(BIN)/python manage.py serve --port $(PORT)

test: setup
	$(BIN)/pytest

# The tests that touch a database, again on a private PostgreSQL and Redis.
test-servers: setup
	$(BIN)/python -m tests.services $(BIN)/pytest tests/clinic tests/browser

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Django's deployment check on the production settings, with Xinglin's own HTTPS and behind a proxy.
check-deploy: setup
	export XINGLIN_DATA=$$(mktemp -d) XINGLIN_HOSTS=xinglin.example && trap 'rm -r "$$XINGLIN_DATA"' EXIT && \
	XINGLIN_HTTPS= $(BIN)/python manage.py check_deploy && XINGLIN_HTTPS=proxy $(BIN)/python manage.py check_deploy

drill: setup
	$(BIN)/python -m tests.drill
	$(BIN)/python -m tests.drill --servers

bench: setup
	$(BIN)/python -m tests.benchmarks $(ARGS)

bundle: setup
	$(BIN)/python -m offline.bundle $(ARGS)

# Makes a bundle, then installs and uses it in a network namespace with no route out.
check-offline: setup
	$(BIN)/python -m tests.offline_check $(ARGS)

messages: setup
	$(BIN)/python manage.py makemessages -l zh_Hans --no-location --no-obsolete --no-wrap -i tests -i docs
	msgfmt --check -o clinic/locale/zh_Hans/LC_MESSAGES/django.mo clinic/locale/zh_Hans/LC_MESSAGES/django.po
