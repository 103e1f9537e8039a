"""`fast`, with a fine-tuned BERT as a second opinion on the wordings that it is unsure of."""
