"""What can be looked up in a source with no model: quantities, dates, names and quotations."""
