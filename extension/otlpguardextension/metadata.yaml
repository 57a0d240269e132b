type: otlp_guard

status:
  class: extension
  stability:
    beta: [extension]
