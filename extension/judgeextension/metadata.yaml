type: judge

status:
  class: extension
  stability:
    alpha: [extension]
