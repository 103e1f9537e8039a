"""Writing workbooks and CSV files. Plain Python: nothing here imports Django."""
