"""Control codes from clusters of an autoencoder's latents."""
