"""The prepared folders that a generator trains on."""
