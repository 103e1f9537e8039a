"""A vocabulary's confirmed mappings, in the formats that other systems read."""
