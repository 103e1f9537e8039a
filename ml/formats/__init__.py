"""The file formats behind `ml.tables`, which is what the rest of the code uses."""
