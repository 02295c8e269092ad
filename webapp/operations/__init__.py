"""Running the site: serve, workers, the sweeper and health."""
