"""What the service's long runs share."""


def report(figures: dict[str, float]) -> None:
    for name, value in figures.items():
        print(f"{name:48}{value:>12,}" if isinstance(value, int) else f"{name:48}{value:>12,.2f}")
