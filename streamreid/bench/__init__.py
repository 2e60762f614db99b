"""`streamreid bench`: latency and capacity, measured with real service and client processes."""
