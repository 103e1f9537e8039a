"""Plain language for patients, with the facts checked."""
