# docker compose -f examples/compose.yaml up -d, then open http://localhost:16686
services:
  jaeger:
    image: jaegertracing/jaeger:${JAEGER_VERSION:-2.19.0}
    ports:
      - "127.0.0.1:16686:16686" # the page
      - "127.0.0.1:4318:4318" # OTLP over HTTP
