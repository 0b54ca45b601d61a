"""Provide Hearts environments for reinforcement learning. docs/training.md is the guide."""

try:
    import gymnasium

    from arena.env.four_seats import env
    from arena.env.single_seat import SingleSeat
except ModuleNotFoundError as error:
    if error.name not in ("gymnasium", "pettingzoo"):
        raise
    raise ModuleNotFoundError(
        f'arena.env needs {error.name}. In arena\'s folder, run: pip install ".[env]". A trained '
        "bot needs neither, since `encode` and `PolicyBot` are in arena.sdk.",
        name=error.name,
    ) from None

# The vector environment is given by name, so that only its users load Numba.
gymnasium.register(
    "Hearts-v0",
    entry_point="arena.env:SingleSeat",
    vector_entry_point="arena.env.vector:VectorSeats",
)

__all__ = ["SingleSeat", "env"]
