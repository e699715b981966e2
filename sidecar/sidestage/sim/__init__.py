"""The simulated Live, written from recorded facts and never from our member table."""
