"""bluecast-edge: counts on a field device, queues the results, and sends each to the site exactly once."""
