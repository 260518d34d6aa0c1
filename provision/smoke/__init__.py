"""The smoke test, a stand-alone script that imports nothing else of provision."""
