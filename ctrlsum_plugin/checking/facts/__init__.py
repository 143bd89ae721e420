"""Look up a claim's quantities, dates, names and quotations in its source, with no model."""
