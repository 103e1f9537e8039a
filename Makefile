PYTHON ?= python3.11
BIN := .venv/bin
PORT ?= 8000

.PHONY: setup run test test-servers lint drill messages

setup: .venv/.installed

.venv/.installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

run: setup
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

drill: setup
	$(BIN)/python -m tests.drill
	$(BIN)/python -m tests.drill --servers

messages: setup
	$(BIN)/python manage.py makemessages -l zh_Hans --no-location --no-obsolete --no-wrap -i tests -i docs
	msgfmt --check -o clinic/locale/zh_Hans/LC_MESSAGES/django.mo clinic/locale/zh_Hans/LC_MESSAGES/django.po
