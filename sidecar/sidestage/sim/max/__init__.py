"""The host of simulated Max: its processes, Live's main thread and the loaded devices."""
