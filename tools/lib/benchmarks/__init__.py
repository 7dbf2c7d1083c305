"""The methods of tools/benchmark, a module for each subject."""
