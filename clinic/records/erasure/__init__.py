"""Erasing a patient or an upload. Each app says in its module `erasing` where it keeps patients."""
