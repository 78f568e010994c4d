from tirp_core.cli.model_inputs import Model  # noqa: F401
