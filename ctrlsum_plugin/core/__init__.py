"""What every other folder speaks of. It imports nothing of ours."""
