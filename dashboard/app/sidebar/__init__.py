"""The controls of the scenario, which are built from the ensemble's inputs."""
