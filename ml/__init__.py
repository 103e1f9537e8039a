"""Engines, metrics and file readers. Nothing here knows about Django or Celery."""
