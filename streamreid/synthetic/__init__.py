"""Generated people and footage, for the demo, the bench, the tests and the benchmarks."""
