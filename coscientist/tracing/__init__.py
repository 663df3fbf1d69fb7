"""OpenTelemetry spans: recording them and sending them."""
