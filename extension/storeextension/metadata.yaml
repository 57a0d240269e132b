type: store

status:
  class: extension
  stability:
    beta: [extension]
