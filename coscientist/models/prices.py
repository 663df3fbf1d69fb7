"""Prices and context windows of hosted models, from the offline copy in genai-prices."""

from coscientist.domain.model import Price

# Newer than genai-prices knows: dollars per million tokens in and out.
_RECENT = {("anthropic", "claude-sonnet-5-6"): (2.0, 10.0)}
_ANTHROPIC_CACHE_READ, _ANTHROPIC_CACHE_WRITE = 0.1, 1.25
_SAMPLE_TOKENS = 1000


def stated_price(provider: str, rates: tuple[float, float]) -> Price:
    """Cached tokens cost the full rate unless the provider's terms are known, so a cost is never understated."""
    input, output = rates
    if provider == "anthropic":
        return Price(input, output, input * _ANTHROPIC_CACHE_READ, input * _ANTHROPIC_CACHE_WRITE)
    return Price(input, output, input, input)


def look_up(provider: str, id: str) -> tuple[Price | None, int | None]:
    """The price and the context window in tokens, where they are known."""
    from genai_prices import Usage, calc_price

    def rate(usage: Usage) -> float:
        return float(calc_price(usage, id, provider_id=provider).total_price) * 1e6 / _SAMPLE_TOKENS

    try:
        window = calc_price(Usage(), id, provider_id=provider).model.context_window
    except LookupError:
        rates = _RECENT.get((provider, id))
        return (stated_price(provider, rates) if rates else None), None
    price = Price(
        input=rate(Usage(input_tokens=_SAMPLE_TOKENS)),
        output=rate(Usage(output_tokens=_SAMPLE_TOKENS)),
        cached=rate(Usage(input_tokens=_SAMPLE_TOKENS, cache_read_tokens=_SAMPLE_TOKENS)),
        cache_written=rate(Usage(input_tokens=_SAMPLE_TOKENS, cache_write_tokens=_SAMPLE_TOKENS)),
    )
    return price, window


def known_ids(provider: str) -> list[str]:
    from genai_prices.data_snapshot import get_snapshot

    listed = [model.id for entry in get_snapshot().providers if entry.id == provider for model in entry.models]
    return [*(id for owner, id in _RECENT if owner == provider), *listed]
